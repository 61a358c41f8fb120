/* The subject's code, as Zydis reads it. */
#pragma once

#include <Zydis/Zydis.h>

#include "tracee.h"

typedef ZydisDisassembledInstruction instruction;

struct place {
    uint32_t address, bytes;
};

/* The code of an inner loop, in the order in which it runs. */
struct region {
    bool generated;
    const char *name;
    uint32_t top; /* met once in each turn */
    struct place *places;
    uint32_t count, bytes;
};

/* Why a flipped bit of code can leave every result as it was. */
enum excuse {
    EXCUSE_DEAD_BIT,     /* the CPU ignores it */
    EXCUSE_SAME_MEANING, /* another instruction for the same operation */
    EXCUSE_CHECK,        /* the instruction only feeds a branch, which still goes the same way */
    EXCUSE_NONE,
    EXCUSES,
};

bool code_decode(const struct tracee *tracee, uint64_t address, instruction *decoded);
bool code_is_branch(const instruction *decoded);

/* Both allocate `places`. The second runs the subject into its generated code. */
struct region code_marked(const struct tracee *tracee, const char *name, uint32_t begin,
                          uint32_t end);
struct region code_generated(const struct tracee *tracee);

/* Whether the instruction that ends at this address reads memory. */
bool code_before_loads(const struct tracee *tracee, uint32_t address);

/* For instruction `number` of a clean region, and what a flip made of it. */
enum excuse code_excuse(const struct tracee *tracee, const struct region *region, uint32_t number,
                        const instruction *flipped);
