#include "x86/descriptors.h"

#include "x86/instructions.h"

#define DESCRIPTOR_RING_3 (UINT64_C(3) << 45)
#define DESCRIPTOR_TASK (UINT64_C(0x89) << 40)

extern const uint8_t trap_stubs[];

static struct {
    alignas(PAGE_BYTES) struct gate gates[VECTORS];
} idt;

uint64_t task_descriptor(const uint32_t *task)
{
    uint64_t base = (uintptr_t)task;
    return DESCRIPTOR_TASK | bits(base, 31, 24) << 56 | bits(base, 23, 0) << 16 |
           (TASK_STATE_WORDS * sizeof(uint32_t) - 1);
}

static void fill_idt(void)
{
    for (uint32_t vector = 0; vector < VECTORS; vector++) {
        uintptr_t stub = (uintptr_t)&trap_stubs[vector * TRAP_STUB_BYTES];
        bool open = vector == VECTOR_BREAKPOINT || vector == VECTOR_RETURN;
        idt.gates[vector] = (struct gate){
            .offset_low = (uint16_t)stub,
            .offset_middle = (uint16_t)(stub >> 16),
            .selector = SELECTOR_KERNEL_CODE,
            .kind = GATE_INTERRUPT | (open ? GATE_OPEN_TO_LOOPS : 0),
        };
    }
    gate_for_double_fault(&idt.gates[VECTOR_DOUBLE_FAULT]);
}

void descriptors_load(struct core *core)
{
    if (core->number == 0) {
        fill_idt();
    }
    core->gdt[SELECTOR_KERNEL_CODE / 8] = code_descriptor;
    core->gdt[SELECTOR_KERNEL_DATA / 8] = DESCRIPTOR_DATA;
    core->gdt[SELECTOR_LOOP_CODE / 8] = code_descriptor | DESCRIPTOR_RING_3;
    core->gdt[SELECTOR_LOOP_DATA / 8] = DESCRIPTOR_DATA | DESCRIPTOR_RING_3;
    tasks_prepare(core);

    struct table_pointer gdt_pointer = {sizeof(core->gdt) - 1, core->gdt};
    struct table_pointer idt_pointer = {sizeof(idt.gates) - 1, idt.gates};
    __asm__ volatile("lgdt %0; lidt %1; ltr %w2; lldt %w3"
                     :
                     : "m"(gdt_pointer), "m"(idt_pointer), "r"(SELECTOR_TASK), "r"(0)
                     : "memory");
}

struct region descriptors_shared(void)
{
    return (struct region){&idt, sizeof(idt)};
}

_Noreturn void machine_triple_fault(void)
{
    static const struct table_pointer no_gates;
    for (;;) {
        __asm__ volatile("lidt %0; int3" : : "m"(no_gates));
    }
}
