/* The state of a core at an exception. */
#pragma once

#include "lib/base.h"
#include "x86/registers.h"

#define GENERAL_REGISTERS (sizeof(uintptr_t) == 8 ? 16 : 8)

/* In the order in which instructions number them. R8 to R15 follow. */
enum { REG_AX, REG_CX, REG_DX, REG_BX, REG_SP, REG_BP, REG_SI, REG_DI };

struct trap {
    uintptr_t registers[GENERAL_REGISTERS];
    uintptr_t ip, flags;
    uintptr_t cr2; /* of a page fault */
    uint32_t vector, error_code;
};

/* The state from which the instruction that trapped runs once more, alone. */
static inline struct trap trap_for_one_step(const struct trap *trap)
{
    struct trap start = *trap;
    start.flags = (trap->flags & FLAGS_ARITHMETIC_AND_DIRECTION) | FLAG_TRAP;
    return start;
}

static inline bool trap_repeats(const struct trap *first, const struct trap *again)
{
    return again->vector != VECTOR_DEBUG && again->vector == first->vector &&
           again->ip == first->ip && again->cr2 == first->cr2;
}
