/* The logical CPUs that firmware lists. Call acpi_open() first. */
#pragma once

#include "lib/base.h"

#define MOST_PROCESSORS 1024

struct processor_list {
    const char *source; /* "MADT" or "MP table"; NULL if there is neither, and then count is 0 */
    uint32_t count;
    uint32_t left_out; /* enabled CPUs beyond MOST_PROCESSORS */
    uint32_t apic_ids[MOST_PROCESSORS];
};

/* Enabled CPUs only, each once, in the firmware's order. The boot CPU is among them. */
void processors_list(struct processor_list *list);
