#include "x86/descriptors.h"

/* Words of the 64-bit task state (Intel SDM vol. 3, "Task Management in 64-bit Mode"). */
enum { TASK_RING_0_STACK = 1, TASK_FIRST_SPARE_STACK = 9, TASK_PORT_MAP = 25 };

const uint64_t code_descriptor = DESCRIPTOR_CODE_64;

void tasks_prepare(struct core *core)
{
    core->task[TASK_RING_0_STACK] = (uint32_t)(uintptr_t)(&core->trap_stack + 1);
    core->task[TASK_FIRST_SPARE_STACK] = (uint32_t)(uintptr_t)(&core->double_fault_stack + 1);
    /* A port map past the end of the task state denies every port. */
    core->task[TASK_PORT_MAP] = (uint32_t)sizeof(core->task) << 16;
    core->gdt[SELECTOR_TASK / 8] = task_descriptor(core->task);
}

void gate_for_double_fault(struct gate *gate)
{
    gate->stack = 1;
}
