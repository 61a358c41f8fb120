#include "tracee.h"

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A hang is two whole ticks of the subject's own CPU time in which no pass ends. */
#define TICK_MICROSECONDS 40000
#define HANG_TICKS 3

/* Intel SDM volume 3, "Debug Registers". DR0 takes code, DR1 stores, DR2 loads and stores. */
#define DR7_CODE 0x00000001
#define DR7_WATCH 0x03100014
#define DR6_STORE BIT(1)
#define FLAG_RESUME BIT(16)
#define DEBUG_REGISTER(n) (offsetof(struct user, u_debugreg) + (n) * sizeof(long))

static void require(bool done, const char *what)
{
    if (!done) {
        err(2, "%s", what);
    }
}

static void read_symbols(struct program *program, Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    program->symbol_count = header->sh_size / header->sh_entsize;
    program->symbols = calloc(program->symbol_count, sizeof *program->symbols);
    require(program->symbols != NULL, "symbols");
    for (size_t i = 0; i < program->symbol_count; i++) {
        GElf_Sym symbol;
        gelf_getsym(elf_getdata(section, NULL), (int)i, &symbol);
        program->symbols[i] = (struct symbol){
            strdup(elf_strptr(elf, header->sh_link, symbol.st_name)), (uint32_t)symbol.st_value};
    }
}

struct program program_load(const char *file)
{
    int descriptor = open(file, O_RDONLY);
    require(descriptor >= 0, file);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    struct program program = {.file = file, .long_mode = gelf_getclass(elf) == ELFCLASS64};
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != NULL && header.sh_type == SHT_SYMTAB) {
            read_symbols(&program, elf, section, &header);
            break;
        }
    }
    elf_end(elf);
    close(descriptor);
    if (program_find(&program, "subject_stopped") == 0) {
        errx(2, "%s is not a subject of this campaign", file);
    }
    return program;
}

uint32_t program_find(const struct program *program, const char *name)
{
    for (size_t i = 0; i < program->symbol_count; i++) {
        if (strcmp(program->symbols[i].name, name) == 0) {
            return program->symbols[i].address;
        }
    }
    return 0;
}

static void write_memory(const struct tracee *tracee, uint32_t address, const void *from,
                         size_t bytes)
{
    require(pwrite(tracee->memory, from, bytes, address) == (ssize_t)bytes, "writing the subject");
}

void tracee_read(const struct tracee *tracee, uint64_t address, void *to, size_t bytes)
{
    require(pread(tracee->memory, to, bytes, (off_t)address) > 0, "reading the subject");
}

static _Noreturn void become_subject(const char *file)
{
    struct timeval tick = {.tv_usec = TICK_MICROSECONDS};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){tick, tick}, NULL);
    require(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0, "this system does not allow ptrace");
    execl(file, file, NULL);
    err(2, "%s", file);
}

void tracee_start(struct tracee *tracee, const struct program *program, struct order order)
{
    fflush(NULL);
    *tracee = (struct tracee){.program = program,
                              .pid = fork(),
                              .arena = program_find(program, "arena"),
                              .stopped = program_find(program, "subject_stopped")};
    require(tracee->pid >= 0, "fork");
    if (tracee->pid == 0) {
        become_subject(program->file);
    }
    int status = 0;
    if (waitpid(tracee->pid, &status, 0) < 0 || !WIFSTOPPED(status)) {
        errx(2, "%s did not start", program->file);
    }
    ptrace(PTRACE_SETOPTIONS, tracee->pid, 0, PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD);
    char name[32];
    snprintf(name, sizeof name, "/proc/%d/mem", tracee->pid);
    tracee->memory = open(name, O_RDWR | O_CLOEXEC);
    require(tracee->memory >= 0, name);
    write_memory(tracee, tracee->arena, &order, sizeof order);
    if (tracee_run(tracee) != STOP_READY) {
        errx(2, "%s failed while it prepared loop %u", program->file, order.loop);
    }
    tracee_read(tracee, tracee->arena, &tracee->order, sizeof order);
}

void tracee_end(struct tracee *tracee)
{
    close(tracee->memory);
    kill(tracee->pid, SIGKILL);
    waitpid(tracee->pid, NULL, 0);
}

void tracee_flip(const struct tracee *tracee, uint32_t address, uint32_t bit)
{
    uint8_t byte = 0;
    tracee_read(tracee, address + bit / 8, &byte, 1);
    byte ^= 1u << bit % 8;
    write_memory(tracee, address + bit / 8, &byte, 1);
}

static uint32_t passes_left_at(const struct tracee *tracee)
{
    return tracee->arena + offsetof(struct order, passes_left);
}

void tracee_allow_passes(const struct tracee *tracee, uint32_t passes)
{
    write_memory(tracee, passes_left_at(tracee), &passes, sizeof passes);
}

struct user_regs_struct tracee_general(const struct tracee *tracee)
{
    struct user_regs_struct general;
    require(ptrace(PTRACE_GETREGS, tracee->pid, 0, &general) == 0, "reading registers");
    return general;
}

void tracee_get(const struct tracee *tracee, struct registers *registers)
{
    struct iovec xsave = {registers->xsave, sizeof registers->xsave};
    require(ptrace(PTRACE_GETREGSET, tracee->pid, NT_X86_XSTATE, &xsave) == 0, "reading XSAVE");
    registers->xsave_bytes = xsave.iov_len;
    registers->general = tracee_general(tracee);
}

void tracee_set(const struct tracee *tracee, struct registers *registers)
{
    struct iovec xsave = {registers->xsave, registers->xsave_bytes};
    registers->general.eflags &= ~FLAG_RESUME; /* so that a breakpoint right here is met */
    require(ptrace(PTRACE_SETREGS, tracee->pid, 0, &registers->general) == 0, "setting registers");
    require(ptrace(PTRACE_SETREGSET, tracee->pid, NT_X86_XSTATE, &xsave) == 0, "setting XSAVE");
}

typedef ssize_t copier(pid_t, const struct iovec *, unsigned long, const struct iovec *,
                       unsigned long, unsigned long);

static void copy_arena(const struct tracee *tracee, struct snapshot *snapshot, copier *copy)
{
    struct iovec here = {snapshot->arena, tracee->order.arena_bytes};
    struct iovec there = {(void *)(uintptr_t)tracee->arena, here.iov_len};
    require(copy(tracee->pid, &here, 1, &there, 1, 0) == (ssize_t)here.iov_len, "copying memory");
}

void tracee_save(const struct tracee *tracee, struct snapshot *snapshot)
{
    if (snapshot->arena == NULL) {
        snapshot->arena = malloc(tracee->order.arena_bytes);
    }
    tracee_get(tracee, &snapshot->registers);
    copy_arena(tracee, snapshot, process_vm_readv);
}

void tracee_restore(const struct tracee *tracee, struct snapshot *snapshot)
{
    tracee_set(tracee, &snapshot->registers);
    copy_arena(tracee, snapshot, process_vm_writev);
}

/* The requests stop before a system call and skip it, so flipped code cannot reach the system. */
static int next_signal(const struct tracee *tracee, int request)
{
    uint32_t idle_ticks = 0;
    uint32_t passes_before = 0;
    while (idle_ticks < HANG_TICKS) {
        int status = 0;
        require(ptrace(request, tracee->pid, 0, 0) == 0, "resuming the subject");
        require(waitpid(tracee->pid, &status, 0) > 0 && WIFSTOPPED(status), "losing the subject");
        int signal = WSTOPSIG(status);
        if (signal == SIGVTALRM) {
            uint32_t passes = 0;
            tracee_read(tracee, passes_left_at(tracee), &passes, sizeof passes);
            idle_ticks = passes == passes_before ? idle_ticks + 1 : 1;
            passes_before = passes;
        } else if (signal != SIGWINCH && signal != SIGTSTP && signal != SIGCONT) {
            return signal;
        }
    }
    return SIGVTALRM;
}

static enum stop resume(const struct tracee *tracee, int request)
{
    int signal = next_signal(tracee, request);
    if (signal != SIGTRAP) {
        return signal == SIGVTALRM ? STOP_HANG : STOP_EXCEPTION;
    }
    siginfo_t cause;
    require(ptrace(PTRACE_GETSIGINFO, tracee->pid, 0, &cause) == 0, "asking why it stopped");
    if (cause.si_code == TRAP_HWBKPT ||
        (cause.si_code == TRAP_TRACE && request == PTRACE_SYSEMU_SINGLESTEP)) {
        return STOP_ARRIVED;
    }
    struct user_regs_struct general = tracee_general(tracee);
    if (general.rip != tracee->stopped) {
        return STOP_EXCEPTION;
    }
    uint32_t report = (uint32_t)general.rax;
    return report == REPORT_READY         ? STOP_READY
           : report == REPORT_PASSES_DONE ? STOP_PASSES_DONE
                                          : STOP_MISMATCH;
}

enum stop tracee_run(const struct tracee *tracee)
{
    return resume(tracee, PTRACE_SYSEMU);
}

enum stop tracee_step(const struct tracee *tracee)
{
    return resume(tracee, PTRACE_SYSEMU_SINGLESTEP);
}

static void set_debug_register(const struct tracee *tracee, uint32_t number, uint64_t value)
{
    require(ptrace(PTRACE_POKEUSER, tracee->pid, DEBUG_REGISTER(number), value) == 0,
            "this system does not offer debug registers");
}

enum stop tracee_run_to(const struct tracee *tracee, uint32_t address, uint32_t *times)
{
    struct user_regs_struct general = tracee_general(tracee);
    if (general.rip == address && (general.eflags & FLAG_RESUME) != 0) {
        --*times;
    }
    set_debug_register(tracee, 0, address);
    set_debug_register(tracee, 7, DR7_CODE);
    enum stop stop = STOP_ARRIVED;
    while (*times > 0 && (stop = tracee_run(tracee)) == STOP_ARRIVED) {
        --*times;
    }
    set_debug_register(tracee, 7, 0);
    return stop;
}

enum stop tracee_watch(const struct tracee *tracee, uint32_t address)
{
    set_debug_register(tracee, 1, address);
    set_debug_register(tracee, 2, address);
    set_debug_register(tracee, 7, DR7_WATCH);
    enum stop stop = tracee_run(tracee);
    uint64_t hits = ptrace(PTRACE_PEEKUSER, tracee->pid, DEBUG_REGISTER(6), 0);
    set_debug_register(tracee, 7, 0);
    if (stop != STOP_ARRIVED) {
        return stop;
    }
    return (hits & DR6_STORE) != 0 ? STOP_STORED : STOP_LOADED;
}
