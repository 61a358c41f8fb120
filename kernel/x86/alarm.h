/*
 * An interrupt at a time on the TSC: from the local APIC, or from the PIT on a CPU that has none.
 * Every other source of interrupts is kept off.
 */
#pragma once

#include "lib/base.h"

/* Once, on the first core, after apic_open(). */
void alarm_open(uint32_t ticks_per_ms);
bool alarm_is_open(void);

/* For a TSC that follows the clock. */
void alarm_set_tick_rate(uint32_t ticks_per_ms);
uint64_t alarm_ticks_in(uint32_t us);

/* For the calling core. 0 cancels it. */
void alarm_set(uint64_t due_ticks);

/* Acknowledges the interrupt. True if the alarm is due; else it is set again for the rest. */
bool alarm_interrupt(uint64_t due_ticks);

/* Around a call to firmware, which expects the interrupt controllers as it left them. */
void alarm_lend(void);
void alarm_take_back(void);
