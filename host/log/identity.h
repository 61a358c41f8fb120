/* What records say of the machine, and of how a run went. */
#pragma once

#include "log/entry.h"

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

/* What a `boot` record says of the machine. */
struct log_identity log_identify(const struct log_entry *boot);
enum log_result log_result_of(const struct log_entry *end);

/* A machine check that was found at boot, or is a known false report, is shown but not counted. */
bool log_fault_is_set_apart(const struct log_entry *fault);

const char *log_origin_name(enum log_origin origin);
const char *log_result_name(enum log_result result);

/* The command's exit status. A run with no end is never a pass. */
int log_result_status(enum log_result result);
