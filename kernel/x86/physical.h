/* Hands out the RAM that firmware leaves to us. Nothing is ever given back. */
#pragma once

#include "x86/paging.h"

#define LARGE_PAGE_BYTES (sizeof(uintptr_t) == 8 ? 2 * MIB : 4 * MIB)
#define MAPPED_AT_BOOT_BYTES BIT(32)
#define REACHABLE_BYTES (sizeof(uintptr_t) == 8 ? BIT(46) : BIT(32))

/* Whole pages, in rising order. */
void physical_add(uint64_t start, uint64_t end);

/* All that was added. */
uint64_t physical_total_bytes(void);

/* Zeroed whole pages between 1 MiB and 4 GiB; NULL if there are none. */
void *physical_take(size_t bytes);

/* A page that real mode can reach; NULL if there is none. */
void *physical_take_low_page(void);

/*
 * Up to `most_bytes` of the largest range, mapped but not zeroed. It starts on a large page unless
 * that would waste much of it.
 */
struct region physical_take_largest(uint64_t most_bytes);
