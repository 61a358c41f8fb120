#include "board/processors.h"

#include "board/acpi.h"

/* As ACPICA's table compiler lays them out. */
enum { MADT_ENTRIES = 44, MADT_LOCAL_APIC = 0, MADT_LOCAL_X2APIC = 9 };
enum { APIC_ID = 3, APIC_FLAGS = 4, X2APIC_ID = 4, X2APIC_FLAGS = 8 };

/* Linux, arch/x86/include/asm/mpspec_def.h. */
enum { MP_POINTER_BYTES = 16, MP_POINTER_TABLE = 4, MP_POINTER_DEFAULT = 11 };
enum { MP_LENGTH = 4, MP_ENTRIES = 44, MP_PROCESSOR = 0, MP_LAST_TYPE = 4 };
enum { MP_PROCESSOR_BYTES = 20, MP_OTHER_BYTES = 8, MP_APIC_ID = 1, MP_FLAGS = 3 };

#define ENABLED 1
#define APIC_BROADCAST 0xff
#define X2APIC_BROADCAST UINT32_MAX

static void add(struct processor_list *list, uint32_t apic_id)
{
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->apic_ids[i] == apic_id) {
            return;
        }
    }
    if (list->count == MOST_PROCESSORS) {
        list->left_out++;
    } else {
        list->apic_ids[list->count++] = apic_id;
    }
}

static void add_entry(struct processor_list *list, struct table entry, uint32_t id_offset,
                      uint32_t id_bytes, uint32_t flags_offset)
{
    uint32_t id = (uint32_t)table_number(entry, id_offset, id_bytes);
    uint32_t broadcast = id_bytes == 1 ? APIC_BROADCAST : X2APIC_BROADCAST;
    if ((table_number(entry, flags_offset, 1) & ENABLED) && id != broadcast) {
        add(list, id);
    }
}

static void read_madt(struct processor_list *list)
{
    struct table madt = acpi_table("APIC");
    for (uint32_t offset = MADT_ENTRIES;;) {
        struct table entry = table_part(madt, offset, (uint32_t)table_number(madt, offset + 1, 1));
        if (entry.length < 2) {
            return;
        }
        if (entry.bytes[0] == MADT_LOCAL_APIC) {
            add_entry(list, entry, APIC_ID, 1, APIC_FLAGS);
        } else if (entry.bytes[0] == MADT_LOCAL_X2APIC) {
            add_entry(list, entry, X2APIC_ID, 4, X2APIC_FLAGS);
        }
        offset += entry.length;
    }
}

static bool is_mp_pointer(uint64_t address)
{
    return table_sums_to_zero(table_map(address, MP_POINTER_BYTES));
}

static void read_mp_table(struct processor_list *list)
{
    struct table pointer = table_map(table_search_bios("_MP_", is_mp_pointer), MP_POINTER_BYTES);
    if (table_number(pointer, MP_POINTER_DEFAULT, 1) != 0) {
        /* Each default configuration has two CPUs, numbered from 0, and no table. */
        add(list, 0);
        add(list, 1);
        return;
    }
    uint64_t address = table_number(pointer, MP_POINTER_TABLE, 4);
    uint32_t length = (uint32_t)table_number(table_map(address, MP_ENTRIES), MP_LENGTH, 2);
    struct table table = table_map(address, length);
    if (!table_starts_with(table, "PCMP") || !table_sums_to_zero(table)) {
        return;
    }
    uint32_t offset = MP_ENTRIES;
    while (offset < table.length && table.bytes[offset] <= MP_LAST_TYPE) {
        if (table.bytes[offset] == MP_PROCESSOR) {
            add_entry(list, table_part(table, offset, MP_PROCESSOR_BYTES), MP_APIC_ID, 1, MP_FLAGS);
            offset += MP_PROCESSOR_BYTES;
        } else {
            offset += MP_OTHER_BYTES;
        }
    }
}

void processors_list(struct processor_list *list)
{
    list->count = list->left_out = 0;
    list->source = "MADT";
    read_madt(list);
    if (list->count == 0) {
        read_mp_table(list);
        list->source = list->count > 0 ? "MP table" : NULL;
    }
}
