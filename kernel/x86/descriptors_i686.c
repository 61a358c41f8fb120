/* The i686 can change stacks for a double fault only by switching to another task. */
#include "x86/descriptors.h"

#include "x86/instructions.h"

#define GATE_TASK 0x85

/* Words of the 32-bit task state (Intel SDM vol. 3, "Task-State Segment"). */
enum {
    TASK_RING_0_STACK = 1,
    TASK_RING_0_SS,
    TASK_CR3 = 7,
    TASK_IP,
    TASK_FLAGS,
    TASK_REGISTERS,
    TASK_ES = 18,
    TASK_CS,
    TASK_SS,
    TASK_DS,
    TASK_PORT_MAP = 25,
};

const uint64_t code_descriptor = DESCRIPTOR_CODE_32;

static _Noreturn void double_fault_task(void)
{
    struct core *core = this_core();
    struct trap_frame frame = {
        .vector = VECTOR_DOUBLE_FAULT,
        .ip = core->task[TASK_IP],
        .cs = (uint16_t)core->task[TASK_CS],
        .flags = core->task[TASK_FLAGS],
        .sp = core->task[TASK_REGISTERS + REG_SP],
    };
    for (size_t i = 0; i < GENERAL_REGISTERS; i++) {
        frame.registers[i] = core->task[TASK_REGISTERS + i];
    }
    /* Undo the task switch: it set NT, TS and the busy bits. */
    __asm__ volatile("push %0; popf; clts" : : "i"(FLAG_ALWAYS) : "cc");
    descriptors_load(core);
    trap_handle(&frame);
    __builtin_unreachable();
}

void tasks_prepare(struct core *core)
{
    core->task[TASK_RING_0_STACK] = (uintptr_t)(&core->trap_stack + 1);
    core->task[TASK_RING_0_SS] = SELECTOR_KERNEL_DATA;
    /* A port map past the end of the task state denies every port. */
    core->task[TASK_PORT_MAP] = sizeof(core->task) << 16;
    core->gdt[SELECTOR_TASK / 8] = task_descriptor(core->task);

    uint32_t *task = core->double_fault_task;
    task[TASK_CR3] = (uintptr_t)kernel_page_root;
    task[TASK_IP] = (uintptr_t)double_fault_task;
    task[TASK_FLAGS] = FLAG_ALWAYS;
    task[TASK_REGISTERS + REG_SP] = (uintptr_t)(&core->double_fault_stack + 1);
    task[TASK_CS] = SELECTOR_KERNEL_CODE;
    task[TASK_SS] = task[TASK_DS] = task[TASK_ES] = SELECTOR_KERNEL_DATA;
    core->gdt[SELECTOR_DOUBLE_FAULT_TASK / 8] = task_descriptor(task);
}

void gate_for_double_fault(struct gate *gate)
{
    *gate = (struct gate){.selector = SELECTOR_DOUBLE_FAULT_TASK, .kind = GATE_TASK};
}
