#include "cpu/idle.h"

#include "cpu/leaves.h"
#include "cpu/models.h"

/* A read of this base plus 1 enters C2, as in coreboot's AMD cpu_power_state.c. */
#define MSR_CSTATE_BASE 0xc0010073
#define CSTATE_BASE_MAX 0xfff8

/* Leaf 5 has a nibble for each C-state, with the number of its substates. A hint counts from C1. */
static uint32_t deepest_hint(const struct cpu_identity *cpu)
{
    struct cpuid_leaf leaf = cpu_leaf(cpu, LEAF_MWAIT, 0);
    for (uint32_t state = 7; state >= 1 && (leaf.ecx & BIT(0)); state--) {
        uint32_t substates = bits(leaf.edx, 4 * state + 3, 4 * state);
        if (substates > 0) {
            return (state - 1) << 4 | (substates - 1);
        }
    }
    return 0;
}

struct idle_state idle_deepest(const struct cpu_identity *cpu)
{
    /* Zen's MWAIT reaches no deeper than a halt. */
    uint64_t base;
    if (is_zen(model_of(cpu).design) && msr_read(MSR_CSTATE_BASE, &base) && base != 0 &&
        base <= CSTATE_BASE_MAX) {
        return (struct idle_state){.method = IDLE_IO, .port = (uint16_t)(base + 1)};
    }
    if (cpu->has.mwait && cpu->top_leaf >= LEAF_MWAIT) {
        /* On older CPUs the deep states stop the TSC and the APIC timer. */
        bool clocks_run_on = cpu->has.arat || cpu->has.invariant_tsc;
        return (struct idle_state){.method = IDLE_MWAIT,
                                   .mwait_hint = clocks_run_on ? deepest_hint(cpu) : 0};
    }
    return (struct idle_state){.method = IDLE_HALT};
}

/* AMD's erratum 400, about the C1E state: X86_BUG_AMD_E400 in Linux's arch/x86/kernel/cpu/amd.c. */
bool idle_may_stop_timer(const struct cpu_identity *cpu)
{
    return cpu->vendor == VENDOR_AMD && cpu->family >= 0xf && cpu->family <= 0x11 &&
           cpu->hypervisor[0] == '\0';
}
