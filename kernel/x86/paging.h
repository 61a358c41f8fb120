/* Page tables. Every mapping is one to one. */
#pragma once

#include "lib/base.h"
#include "x86/registers.h"

struct region {
    void *start;
    size_t bytes;
};

static inline bool region_holds(struct region region, uintptr_t address)
{
    return address - (uintptr_t)region.start < region.bytes;
}

/* Hands out zeroed pages for tables; NULL when there are no more. */
struct table_source {
    uintptr_t *(*take)(struct table_source *source);
};

extern uintptr_t kernel_page_root[];

/* Maps whole pages, large ones where they fit. What is mapped already stays as it is. */
bool paging_map(uintptr_t *root, struct region region, uintptr_t rights,
                struct table_source *tables);
