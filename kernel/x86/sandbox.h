/*
 * Where loops run: in ring 3, with only the kernel's code, a stack and the regions given mapped.
 * So a flipped store cannot reach a device or the harness, and a wrecked stack pointer is harmless.
 */
#pragma once

#include "x86/paging.h"
#include "x86/trap.h"

#define SANDBOX_DATA_BYTES 4096
#define SANDBOX_REGIONS 2

enum sandbox_end {
    SANDBOX_RETURNED,
    SANDBOX_TRAPPED,
    SANDBOX_HUNG, /* it was still running two seconds past its time */
    SANDBOX_MACHINE_CHECK,
    SANDBOX_CALLED_OFF, /* under an OS, by the user */
};

/* On core 0. Returns the page that the core's sandbox can write, or NULL for lack of RAM. */
void *sandbox_create(uint32_t core);

/* The rest act on the calling core. */

/* Replaces the regions. False if they are spread too widely to map. */
bool sandbox_map(const struct region regions[SANDBOX_REGIONS]);

/* Calls `function` with the data page. `trap` tells where it was, unless it returned. */
enum sandbox_end sandbox_call(void (*function)(void *data), uint64_t due_ticks, struct trap *trap);

/* A landmark. Runs one instruction from the state in `trap`: true if it traps in the same way. */
bool sandbox_replay(const struct trap *trap);

/* Whether the byte at `address` is code or data that the sandbox maps, and so is safe to read. */
bool sandbox_holds(uintptr_t address);

/* The kernel's code and constants. */
struct region sandbox_shared_code(void);
