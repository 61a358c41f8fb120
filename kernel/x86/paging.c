#include "x86/paging.h"

#include "x86/access.h"
#include "x86/physical.h"

#define PAGE_SHIFT 12
#define LEVELS (sizeof(uintptr_t) == 8 ? 4 : 2)
#define INDEX_BITS (sizeof(uintptr_t) == 8 ? 9 : 10)
#define ENTRY_ADDRESS ((uintptr_t)UINT64_C(0x000ffffffffff000))

static uintptr_t span_of(uint32_t level)
{
    return (uintptr_t)1 << (PAGE_SHIFT + level * INDEX_BITS);
}

/* Returns the bytes from `address` on that are now mapped, or 0 if there was no table to be had. */
static uintptr_t map_one_page(uintptr_t *table, uintptr_t address, size_t bytes, uintptr_t rights,
                              struct table_source *tables)
{
    for (uint32_t level = LEVELS - 1;; level--) {
        uintptr_t span = span_of(level);
        uintptr_t *entry = &table[address / span % (1u << INDEX_BITS)];
        bool fits = level == 0 || (level == 1 && address % span == 0 && bytes >= span);
        if (*entry == 0 && fits) {
            *entry = address | rights | PAGE_PRESENT | (level == 1 ? PAGE_LARGE : 0);
        } else if (*entry == 0) {
            uintptr_t *next = tables->take(tables);
            if (next == NULL) {
                return 0;
            }
            *entry = (uintptr_t)next | PAGE_PRESENT | PAGE_WRITABLE | PAGE_USER;
        }
        if (level == 0 || (*entry & PAGE_LARGE) != 0) {
            return span - address % span;
        }
        table = (uintptr_t *)(*entry & ENTRY_ADDRESS);
    }
}

bool paging_map(uintptr_t *root, struct region region, uintptr_t rights,
                struct table_source *tables)
{
    uintptr_t address = (uintptr_t)region.start;
    for (size_t left = region.bytes; left > 0;) {
        uintptr_t mapped = map_one_page(root, address, left, rights, tables);
        if (mapped == 0) {
            return false;
        }
        address += mapped;
        left -= MIN(left, mapped);
    }
    return true;
}

static uintptr_t *take_kernel_table(struct table_source *source)
{
    (void)source;
    return physical_take(PAGE_BYTES);
}

void *physical_map(uint64_t address, uint64_t bytes)
{
    if (address >= REACHABLE_BYTES || bytes > REACHABLE_BYTES - address) {
        return NULL;
    }
    if (address + bytes > MAPPED_AT_BOOT_BYTES) {
        uint64_t start = align_down(address, LARGE_PAGE_BYTES);
        uint64_t end = align_up(address + bytes, LARGE_PAGE_BYTES);
        struct region region = {(void *)(uintptr_t)start, (size_t)(end - start)};
        struct table_source tables = {take_kernel_table};
        if (!paging_map(kernel_page_root, region, PAGE_WRITABLE, &tables)) {
            return NULL;
        }
    }
    return (void *)(uintptr_t)address;
}
