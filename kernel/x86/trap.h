/* The state of a core at an exception. */
#pragma once

#include "lib/base.h"

#define GENERAL_REGISTERS (sizeof(uintptr_t) == 8 ? 16 : 8)

/* In the order in which instructions number them. R8 to R15 follow. */
enum { REG_AX, REG_CX, REG_DX, REG_BX, REG_SP, REG_BP, REG_SI, REG_DI };

struct trap {
    uintptr_t registers[GENERAL_REGISTERS];
    uintptr_t ip, flags;
    uintptr_t cr2; /* of a page fault */
    uint32_t vector, error_code;
};
