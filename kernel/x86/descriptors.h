/* The parts of the descriptor tables that differ between i686 and x86-64. */
#pragma once

#include "x86/core.h"

#define GATE_INTERRUPT 0x8e
#define GATE_OPEN_TO_LOOPS 0x60
#define VECTORS 256

/* A gate takes two machine words. */
struct gate {
    uint16_t offset_low, selector;
    uint8_t stack, kind;
    uint16_t offset_middle;
#ifdef __x86_64__
    uint32_t offset_high, reserved;
#endif
};

extern const uint64_t code_descriptor;

/* The low eight bytes of a descriptor for a task state below 4 GiB. */
uint64_t task_descriptor(const uint32_t *task);

/* Sets up the stacks for traps, and the descriptors of the task states. */
void tasks_prepare(struct core *core);

/* Makes a gate switch to the stack that is kept for double faults. */
void gate_for_double_fault(struct gate *gate);
