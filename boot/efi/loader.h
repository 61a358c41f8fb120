/* The parts of the UEFI loader. It carries the kernels inside, so one signature covers all. */
#pragma once

#include "board/handoff.h"
#include "board/handoff_format.h"

#include <efi.h>

#define PAGES_FOR(bytes) (((bytes) + EFI_PAGE_SIZE - 1) / EFI_PAGE_SIZE)

extern EFI_SYSTEM_TABLE *firmware;
extern EFI_BOOT_SERVICES *services;

/* NULL if the handle does not have it. */
void *protocol_of(EFI_HANDLE handle, EFI_GUID protocol);

/* claim.c: memory. */

struct memory_map {
    uint8_t *entries;
    UINTN capacity, bytes, key, entry_bytes;
};

bool map_read(struct memory_map *map);

/* Zeroed pages below 4 GiB; NULL if there are none. */
void *allocate_low(EFI_MEMORY_TYPE type, size_t bytes);

/* Takes what is free in [start, end) from the firmware, for the kernel. Returns how many bytes. */
uint64_t claim_free_memory(struct memory_map *map, uint64_t start, uint64_t end);

/* Whether all of the range is RAM that the end of the firmware's services would set free. */
bool is_free_without_firmware(struct memory_map *map, uint64_t start, uint64_t end);

extern struct memory_range claimed[HANDOFF_RANGES];
extern size_t claimed_count;

/* info.c: the Multiboot 2 information. */

#define INFO_BYTES (32 * KIB)

/* All that needs the firmware to allocate; then, once memory has been claimed, the rest. */
void info_begin(uint8_t *zeroed, const EFI_LOADED_IMAGE *image);
void info_end(uint32_t gate);

/* serve.c: what the kernel asks for through the gate. */

void serve_open(EFI_HANDLE device);
uint32_t serve(const struct gate_request *request);
