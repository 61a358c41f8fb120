/* Privileged instructions, for this folder only. */
#pragma once

#include "lib/base.h"
#include "x86/registers.h"

#define CONTROL_REGISTER(name)                                                                     \
    static inline uintptr_t name##_read(void)                                                      \
    {                                                                                              \
        uintptr_t value;                                                                           \
        __asm__ volatile("mov %%" #name ", %0" : "=r"(value));                                     \
        return value;                                                                              \
    }                                                                                              \
    static inline void name##_write(uintptr_t value)                                               \
    {                                                                                              \
        __asm__ volatile("mov %0, %%" #name : : "r"(value) : "memory");                            \
    }

CONTROL_REGISTER(cr0)
CONTROL_REGISTER(cr2)
CONTROL_REGISTER(cr3)
CONTROL_REGISTER(cr4)

struct __attribute__((packed)) table_pointer {
    uint16_t last_byte;
    const void *table;
};

/* The kernel runs with interrupts off. This takes those that wait. */
static inline void take_pending_interrupts(void)
{
    __asm__ volatile("sti; nop; nop; cli" : : : "memory");
}
