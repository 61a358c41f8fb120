/* A subject under ptrace. Any failure here ends the campaign with a message and status 2. */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "order.h"

#define MOST_XSAVE_BYTES 16384

struct symbol {
    char *name;
    uint32_t address;
};

struct program {
    const char *file;
    bool long_mode;
    struct symbol *symbols;
    size_t symbol_count;
};

struct registers {
    struct user_regs_struct general;
    uint8_t xsave[MOST_XSAVE_BYTES];
    size_t xsave_bytes;
};

struct snapshot {
    struct registers registers;
    uint8_t *arena;
};

struct tracee {
    const struct program *program;
    pid_t pid;
    int memory;
    uint32_t arena, stopped;
    struct order order; /* as it was when the subject was ready */
};

enum stop {
    STOP_READY,
    STOP_MISMATCH,
    STOP_PASSES_DONE,
    STOP_EXCEPTION, /* a system call counts too: on bare metal it would trap */
    STOP_HANG,
    STOP_ARRIVED,
    STOP_LOADED,
    STOP_STORED,
};

struct program program_load(const char *file);

/* The address of a symbol, or 0. */
uint32_t program_find(const struct program *program, const char *name);

/* Starts the subject and runs it until it is ready. */
void tracee_start(struct tracee *tracee, const struct program *program, struct order order);
void tracee_end(struct tracee *tracee);

void tracee_read(const struct tracee *tracee, uint64_t address, void *to, size_t bytes);
void tracee_flip(const struct tracee *tracee, uint32_t address, uint32_t bit);
void tracee_allow_passes(const struct tracee *tracee, uint32_t passes);
struct user_regs_struct tracee_general(const struct tracee *tracee);
void tracee_get(const struct tracee *tracee, struct registers *registers);
void tracee_set(const struct tracee *tracee, struct registers *registers);

/* `snapshot->arena` starts as NULL, and is the caller's to free. */
void tracee_save(const struct tracee *tracee, struct snapshot *snapshot);
void tracee_restore(const struct tracee *tracee, struct snapshot *snapshot);

enum stop tracee_run(const struct tracee *tracee);
enum stop tracee_step(const struct tracee *tracee);

/* Runs until it has come to an instruction this often. Standing there already counts as once. */
enum stop tracee_run_to(const struct tracee *tracee, uint32_t address, uint32_t *times);

/* Runs until just after an instruction has loaded or stored the byte. */
enum stop tracee_watch(const struct tracee *tracee, uint32_t address);
