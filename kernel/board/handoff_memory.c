/* The list of usable ranges. */
#include "board/handoff.h"
#include "lib/memory.h"
#include "x86/registers.h"

/* With the table full, a range is left unused, which is safe. */
static void insert_range(struct handoff *handoff, size_t index, struct memory_range range)
{
    if (handoff->usable_count < HANDOFF_RANGES && range.start < range.end) {
        struct memory_range *place = &handoff->usable[index];
        memmove(place + 1, place, (handoff->usable_count++ - index) * sizeof(*place));
        *place = range;
    }
}

static struct memory_range remove_range(struct handoff *handoff, size_t index)
{
    struct memory_range *place = &handoff->usable[index];
    struct memory_range range = *place;
    memmove(place, place + 1, (--handoff->usable_count - index) * sizeof(*place));
    return range;
}

void handoff_reserve(struct handoff *handoff, uint64_t start, uint64_t end)
{
    if (start >= end) {
        return;
    }
    start = align_down(start, PAGE_BYTES);
    end = align_up(MIN(end, HANDOFF_ADDRESS_LIMIT), PAGE_BYTES);
    for (size_t i = handoff->usable_count; i-- > 0;) {
        if (handoff->usable[i].start < end && start < handoff->usable[i].end) {
            struct memory_range range = remove_range(handoff, i);
            insert_range(handoff, i, (struct memory_range){end, range.end});
            insert_range(handoff, i, (struct memory_range){range.start, start});
        }
    }
}

void handoff_add_usable(struct handoff *handoff, uint64_t start, uint64_t end)
{
    struct memory_range range = {align_up(start, PAGE_BYTES), align_down(end, PAGE_BYTES)};
    size_t i = 0;
    while (i < handoff->usable_count && handoff->usable[i].end < range.start) {
        i++;
    }
    while (range.start < range.end && i < handoff->usable_count &&
           handoff->usable[i].start <= range.end) {
        struct memory_range touching = remove_range(handoff, i);
        range.start = MIN(range.start, touching.start);
        range.end = MAX(range.end, touching.end);
    }
    insert_range(handoff, i, range);
}
