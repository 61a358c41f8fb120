/* A stretch of memory that firmware wrote, and reads from it that cannot leave it. */
#pragma once

#include "lib/base.h"

struct table {
    const uint8_t *bytes;
    uint32_t length; /* 0 for a table that is not there */
};

/* Empty if the address is 0 or out of this kernel's reach. */
struct table table_map(uint64_t address, uint32_t length);

/* Empty unless all of it lies inside `table`. */
struct table table_part(struct table table, uint32_t offset, uint32_t length);

/* A little-endian number of 1 to 8 bytes; 0 for a field past the end, as in an older revision. */
uint64_t table_number(struct table table, uint32_t offset, uint32_t bytes);

bool table_starts_with(struct table table, const char *signature);
bool table_sums_to_zero(struct table table);

/* The first 16-byte boundary in the BIOS's areas at which `accept` agrees; 0 if there is none. */
uint64_t table_search_bios(const char *signature, bool (*accept)(uint64_t address));
