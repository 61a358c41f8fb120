#include "board/table.h"

#include "lib/memory.h"
#include "x86/access.h"

/* Where the ACPI, MP and SMBIOS specifications let a BIOS put their anchors. */
#define EBDA_SEGMENT_ADDRESS 0x40e
#define LOWEST_EBDA_ADDRESS (256 * KIB)
#define BASE_MEMORY_END (640 * KIB)
#define BIOS_ADDRESS 0xe0000
#define BIOS_BYTES (128 * KIB)
#define ANCHOR_ALIGNMENT 16

struct table table_map(uint64_t address, uint32_t length)
{
    const uint8_t *bytes = address != 0 && length != 0 ? physical_map(address, length) : NULL;
    return (struct table){.bytes = bytes, .length = bytes != NULL ? length : 0};
}

struct table table_part(struct table table, uint32_t offset, uint32_t length)
{
    if (length == 0 || offset > table.length || length > table.length - offset) {
        return (struct table){0};
    }
    return (struct table){.bytes = table.bytes + offset, .length = length};
}

uint64_t table_number(struct table table, uint32_t offset, uint32_t bytes)
{
    struct table field = table_part(table, offset, bytes);
    uint64_t number = 0;
    for (uint32_t i = field.length; i > 0; i--) {
        number = number << 8 | field.bytes[i - 1];
    }
    return number;
}

bool table_starts_with(struct table table, const char *signature)
{
    size_t length = strlen(signature);
    return table.length > 0 && table.length >= length &&
           memcmp(table.bytes, signature, length) == 0;
}

bool table_sums_to_zero(struct table table)
{
    uint8_t sum = 0;
    for (uint32_t i = 0; i < table.length; i++) {
        sum += table.bytes[i];
    }
    return table.length > 0 && sum == 0;
}

static uint64_t search(uint64_t address, uint32_t bytes, const char *signature,
                       bool (*accept)(uint64_t address))
{
    struct table area = table_map(address, bytes);
    for (uint32_t offset = 0; offset < area.length; offset += ANCHOR_ALIGNMENT) {
        if (table_starts_with(table_part(area, offset, ANCHOR_ALIGNMENT), signature) &&
            accept(address + offset)) {
            return address + offset;
        }
    }
    return 0;
}

uint64_t table_search_bios(const char *signature, bool (*accept)(uint64_t address))
{
    uint64_t ebda = table_number(table_map(EBDA_SEGMENT_ADDRESS, 2), 0, 2) << 4;
    if (ebda < LOWEST_EBDA_ADDRESS || ebda > BASE_MEMORY_END - KIB) {
        ebda = BASE_MEMORY_END - KIB;
    }
    uint64_t found = search(ebda, KIB, signature, accept);
    return found != 0 ? found : search(BIOS_ADDRESS, BIOS_BYTES, signature, accept);
}
