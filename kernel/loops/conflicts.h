/*
 * Lines in an L1 cache of which a chosen share always misses. Their number never changes, only
 * their places: some crowd into a few sets at twice the ways, and the rest spread over the others.
 */
#pragma once

#include "loops/loop.h"

#define CONFLICT_MOST_LINES 256u

struct conflicts {
    uint32_t count;
    uint32_t line_bytes;
    /* Line numbers in the buffer, in the order of use, which no prefetcher guesses. 0 is one. */
    uint16_t lines[CONFLICT_MOST_LINES];
};

/* The buffer that the lines lie in; 0 if too little is known of the cache. */
size_t conflicts_span_bytes(const struct loop_setup *setup);

/* For L1I if the setup has `miss_code`, else for L1D. */
void conflicts_lay_out(const struct loop_setup *setup, struct conflicts *conflicts);
