/*
 * Sorts the records of many captures into boots, runs and machines. Two captures are of one boot
 * if they agree on each `seq` that both hold, so a run given from serial and stick counts once.
 */
#pragma once

#include "allocate.h"
#include "log/entry.h"

#define LOG_MAX_BOOTS 20000

/* From the most to the least real. */
enum log_origin { ORIGIN_HARDWARE, ORIGIN_UNKNOWN, ORIGIN_EMULATOR, ORIGIN_SIMULATED_CHIP };

/* In rising order of what wins when results are put together. */
enum log_result { RESULT_PASS, RESULT_UNFINISHED, RESULT_ERROR, RESULT_FAIL };

struct log_identity {
    char machine[80], run[80], os[32];
    char emulator[80]; /* what gave it away */
    enum log_origin origin;
    int64_t boot_count;
};

struct log_mark {
    uint32_t seq, crc;
};

struct log_boot {
    struct log_identity identity;
    bool has_start, has_steps, resumed;
    enum log_result result;
    uint64_t faults_at_end;
    uint32_t file;
    LIST(struct log_mark) marks;
    /* Set by log_boots_settle. */
    uint32_t original; /* the boot that this is a copy of, or its own index */
    uint32_t run;
};

struct log_run {
    struct log_identity identity;
    uint32_t machine; /* runs are in order of machine */
    uint32_t boots;
    enum log_result result;
    uint64_t faults_at_end;
    uint64_t gaps, missing_records; /* in `seq` */
    bool start_missed;
};

struct log_boots {
    LIST(struct log_boot) boots;
    LIST(struct log_run) runs;
    uint32_t machine_count;
    uint64_t duplicate_records;
    bool too_many;
};

/* What a `boot` record says of the machine. */
struct log_identity log_identify(const struct log_entry *boot);
enum log_result log_result_of(const struct log_entry *end);
const char *log_origin_name(enum log_origin origin);
const char *log_result_name(enum log_result result);

/* The command's exit status. A run with no end is never a pass. */
int log_result_status(enum log_result result);

/* Files the record under the last of `boots`. False for one to ignore: a repeat, or too many. */
bool log_boots_add(struct log_boots *all, uint32_t file, const struct log_entry *entry);

/* After the last record: finds copies, and fills `runs`. */
void log_boots_settle(struct log_boots *all);
void log_boots_free(struct log_boots *all);
