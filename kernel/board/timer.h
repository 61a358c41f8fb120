/* Time, kept by the TSC and measured against the board's timers. For the first core only. */
#pragma once

#include "lib/base.h"

/*
 * Measures the TSC against each timer that the board has, and picks one that another bears out.
 * `nominal_mhz` is the TSC's rate by CPUID, or 0. It breaks ties, and stands in if no timer runs.
 * Takes about 75 ms; up to 2 s if only the real-time clock is left. Call acpi_open() first.
 */
void timer_open(uint32_t nominal_mhz);

/*
 * Measures again, in about 25 ms, and returns timer_ticks_per_ms(). Call it straight after a
 * clock change where the TSC is not constant. The rate stays as it was if it cannot be measured.
 */
uint32_t timer_calibrate(void);

/* Never 0: until there is a measurement it is a guess, good only for bounding waits. */
uint32_t timer_ticks_per_ms(void);

/* "pm_timer", "hpet", "pit", "cpuid" (nominal) or "rtc"; NULL while the rate is a guess. */
const char *timer_name(void);

/* Why the rate deserves less trust than usual, as the `why` of a skip; or NULL. */
const char *timer_doubt(void);

/* Since timer_open(). Never goes back, and time that has passed keeps its length. */
uint64_t timer_now_us(void);

void timer_delay_us(uint32_t us);
