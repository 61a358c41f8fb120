/* The battery-backed clock. It does not know its time zone. */
#pragma once

#include "lib/base.h"

struct date {
    uint32_t year, month, day, hour, minute, second;
};

/* False if there is no clock, or it holds nonsense. */
bool rtc_read(struct date *date);

/* TSC ticks from one change of the seconds to the next; 0 if the clock stands still. */
uint64_t rtc_measure_second(void);
