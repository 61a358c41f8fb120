/* The board's free-running counters, and the TSC measured against one of them. */
#pragma once

#include "board/register.h"

#define MOST_TIME_BASES 3

struct time_base {
    const char *name;
    uint32_t (*read)(struct device_register counter); /* counts up */
    struct device_register counter;
    uint32_t mask;
    uint32_t hz;
};

/* Lists those that the board may have, best first, and returns how many. Any may be dead. */
uint32_t time_bases_find(struct time_base bases[MOST_TIME_BASES]);

/* TSC ticks in a millisecond, or 0 if the counter stands still, jumps about or is absurd. */
uint32_t time_base_measure(const struct time_base *base);

/* Whether `rate` is no further from `reference` than this many thousandths of it. */
bool rates_agree(uint64_t rate, uint64_t reference, uint32_t permille);
