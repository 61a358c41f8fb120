#include "x86/physical.h"

#include "lib/memory.h"
#include "x86/access.h"

#define MOST_RANGES 128
/* Below this lies what a BIOS uses without saying so. */
#define TRUSTED_FROM (1 * MIB)
#define LOW_PAGES_FROM (32 * KIB)
#define LOW_PAGES_END (512 * KIB)

static struct range {
    uint64_t start, end;
} ranges[MOST_RANGES];
static size_t range_count;
static uint64_t total_bytes;
static uint64_t low_page;

void physical_add(uint64_t start, uint64_t end)
{
    total_bytes += end - start;
    if (low_page == 0 && MAX(start, LOW_PAGES_FROM) < MIN(end, LOW_PAGES_END)) {
        low_page = MAX(start, LOW_PAGES_FROM);
    }
    struct range range = {MAX(start, TRUSTED_FROM), MIN(end, REACHABLE_BYTES)};
    if (range.start < range.end && range_count < MOST_RANGES) {
        ranges[range_count++] = range;
    }
}

uint64_t physical_total_bytes(void)
{
    return total_bytes;
}

void *physical_take(size_t bytes)
{
    uint64_t wanted = align_up(bytes, PAGE_BYTES);
    for (struct range *range = ranges; range < ranges + range_count; range++) {
        if (range->start + wanted <= MIN(range->end, MAPPED_AT_BOOT_BYTES)) {
            void *pages = physical_map(range->start, wanted);
            range->start += wanted;
            return memset(pages, 0, (size_t)wanted);
        }
    }
    return NULL;
}

void *physical_take_low_page(void)
{
    return low_page == 0 ? NULL : physical_map(low_page, PAGE_BYTES);
}

struct region physical_take_largest(uint64_t most_bytes)
{
    struct range *largest = ranges;
    for (struct range *range = ranges; range < ranges + range_count; range++) {
        if (range->end - range->start > largest->end - largest->start) {
            largest = range;
        }
    }
    uint64_t start = largest->start;
    if (largest->end - start >= 4 * LARGE_PAGE_BYTES) {
        start = align_up(start, LARGE_PAGE_BYTES);
    }
    uint64_t bytes = MIN(largest->end - start, align_up(most_bytes, PAGE_BYTES));
    largest->start = start + bytes;
    void *mapped = physical_map(start, bytes);
    return (struct region){mapped, mapped == NULL ? 0 : (size_t)bytes};
}
