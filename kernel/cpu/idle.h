/* How a CPU with no work sleeps most deeply, so that it does not hold back another's boost. */
#pragma once

#include "cpu/identity.h"

enum idle_method { IDLE_HALT, IDLE_MWAIT, IDLE_IO };

struct idle_state {
    enum idle_method method;
    uint32_t mwait_hint; /* EAX for MWAIT */
    uint16_t port;       /* reading a byte from it sleeps until an interrupt, even a masked one */
};

struct idle_state idle_deepest(const struct cpu_identity *cpu);

/* Whether the APIC timer can stop once all cores have halted, so that nothing would wake them. */
bool idle_may_stop_timer(const struct cpu_identity *cpu);
