#include "lib/memory.h"
#include "loader.h"

/* Each allocation can add two entries to the map. */
#define MAP_SLACK_BYTES (64 * KIB)
/* Meant for a special purpose, such as memory behind an accelerator (EFI_MEMORY_SP). */
#define SPECIFIC_PURPOSE 0x40000

struct memory_range claimed[HANDOFF_RANGES];
size_t claimed_count;

void *allocate_low(EFI_MEMORY_TYPE type, size_t bytes)
{
    EFI_PHYSICAL_ADDRESS address = UINT32_MAX;
    if (services->AllocatePages(AllocateMaxAddress, type, PAGES_FOR(bytes), &address) !=
        EFI_SUCCESS) {
        return NULL;
    }
    return memset((void *)(uintptr_t)address, 0, bytes);
}

bool map_read(struct memory_map *map)
{
    UINT32 version;
    if (map->entries == NULL) {
        services->GetMemoryMap(&map->capacity, NULL, &map->key, &map->entry_bytes, &version);
        map->capacity += MAP_SLACK_BYTES;
        map->entries = allocate_low(EfiLoaderData, map->capacity);
    }
    map->bytes = map->capacity;
    if (map->entries == NULL ||
        services->GetMemoryMap(&map->bytes, (void *)map->entries, &map->key, &map->entry_bytes,
                               &version) != EFI_SUCCESS) {
        map->bytes = 0;
    }
    return map->bytes > 0;
}

static struct memory_range overlap(const EFI_MEMORY_DESCRIPTOR *entry, uint64_t start, uint64_t end)
{
    uint64_t entry_end = entry->PhysicalStart + entry->NumberOfPages * EFI_PAGE_SIZE;
    start = MAX(start, entry->PhysicalStart);
    return (struct memory_range){start, MAX(start, MIN(end, entry_end))};
}

uint64_t claim_free_memory(struct memory_map *map, uint64_t start, uint64_t end)
{
    uint64_t bytes = 0;
    map_read(map);
    for (UINTN at = 0; at < map->bytes && claimed_count < HANDOFF_RANGES; at += map->entry_bytes) {
        const EFI_MEMORY_DESCRIPTOR *entry = (const void *)(map->entries + at);
        struct memory_range range = overlap(entry, start, end);
        EFI_PHYSICAL_ADDRESS address = range.start;
        UINTN pages = (UINTN)((range.end - range.start) / EFI_PAGE_SIZE);
        if (entry->Type == EfiConventionalMemory && !(entry->Attribute & SPECIFIC_PURPOSE) &&
            pages > 0 &&
            services->AllocatePages(AllocateAddress, EfiLoaderData, pages, &address) ==
                EFI_SUCCESS) {
            claimed[claimed_count++] = range;
            bytes += range.end - range.start;
        }
    }
    return bytes;
}

bool is_free_without_firmware(struct memory_map *map, uint64_t start, uint64_t end)
{
    uint64_t bytes = 0;
    map_read(map);
    for (UINTN at = 0; at < map->bytes; at += map->entry_bytes) {
        const EFI_MEMORY_DESCRIPTOR *entry = (const void *)(map->entries + at);
        struct memory_range range = overlap(entry, start, end);
        if (entry->Type == EfiConventionalMemory ||
            (entry->Type >= EfiLoaderCode && entry->Type <= EfiBootServicesData)) {
            bytes += range.end - range.start;
        }
    }
    return bytes == end - start;
}
