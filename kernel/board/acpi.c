#include "board/acpi.h"

#include "x86/access.h"

#define RSDP_SIGNATURE "RSD PTR "
#define MOST_TABLE_BYTES (4 * MIB)
#define MOST_TABLES 512

/* Enough for the device with the most registers that a table points to, the HPET. */
#define DEVICE_SPAN_BYTES 256

enum { RSDP_OEM = 9, RSDP_REVISION = 15, RSDP_RSDT = 16, RSDP_XSDT = 24 };
enum { RSDP_V1_BYTES = 20, RSDP_V2_BYTES = 36, OEM_BYTES = 6, HEADER_LENGTH = 4 };
enum { GENERIC_SPACE = 0, GENERIC_BITS = 1, GENERIC_ACCESS = 3, GENERIC_ADDRESS = 4 };
enum { SPACE_MEMORY, SPACE_PORTS, SPACE_PCI };

static struct {
    struct table rsdp, root;
    uint32_t pointer_bytes;
    const char *damaged;
} acpi;

static struct table map_whole(uint64_t address, const char *signature)
{
    struct table header = table_map(address, ACPI_HEADER_BYTES);
    if (!table_starts_with(header, signature)) {
        return (struct table){0};
    }
    uint32_t length = (uint32_t)table_number(header, HEADER_LENGTH, 4);
    if (length < ACPI_HEADER_BYTES || length > MOST_TABLE_BYTES) {
        acpi.damaged = signature;
        return (struct table){0};
    }
    return table_map(address, length);
}

static struct table map_checked(uint64_t address, const char *signature)
{
    struct table table = map_whole(address, signature);
    if (table.length > 0 && !table_sums_to_zero(table)) {
        acpi.damaged = signature;
        return (struct table){0};
    }
    return table;
}

static bool is_rsdp(uint64_t address)
{
    struct table rsdp = table_map(address, RSDP_V1_BYTES);
    return table_starts_with(rsdp, RSDP_SIGNATURE) && table_sums_to_zero(rsdp);
}

bool acpi_open(uint64_t rsdp_address)
{
    if (!is_rsdp(rsdp_address)) {
        rsdp_address = table_search_bios(RSDP_SIGNATURE, is_rsdp);
    }
    acpi.rsdp = table_map(rsdp_address, RSDP_V2_BYTES);
    acpi.damaged = NULL;
    acpi.root = (struct table){0};
    if (table_number(acpi.rsdp, RSDP_REVISION, 1) >= 2 && table_sums_to_zero(acpi.rsdp)) {
        acpi.root = map_checked(table_number(acpi.rsdp, RSDP_XSDT, 8), "XSDT");
        acpi.pointer_bytes = 8;
    }
    if (acpi.root.length <= ACPI_HEADER_BYTES) {
        acpi.root = map_checked(table_number(acpi.rsdp, RSDP_RSDT, 4), "RSDT");
        acpi.pointer_bytes = 4;
    }
    return acpi.root.length > 0;
}

struct table acpi_later_table(const char *signature, uint32_t skipped)
{
    uint32_t end = MIN(acpi.root.length, ACPI_HEADER_BYTES + MOST_TABLES * acpi.pointer_bytes);
    for (uint32_t offset = ACPI_HEADER_BYTES; offset < end; offset += acpi.pointer_bytes) {
        uint64_t address = table_number(acpi.root, offset, acpi.pointer_bytes);
        struct table table = map_checked(address, signature);
        if (table.length > 0 && skipped-- == 0) {
            return table;
        }
    }
    return (struct table){0};
}

struct table acpi_table(const char *signature)
{
    return acpi_later_table(signature, 0);
}

struct table acpi_fadt(void)
{
    return acpi_table("FACP");
}

struct table acpi_dsdt(void)
{
    struct table fadt = acpi_fadt();
    struct table dsdt = map_whole(table_number(fadt, FADT_X_DSDT, 8), "DSDT");
    return dsdt.length > 0 ? dsdt : map_whole(table_number(fadt, FADT_DSDT, 4), "DSDT");
}

/* Older tables leave the access size undefined, and then the register's width stands in. */
static uint32_t access_bytes(struct table table, uint32_t offset)
{
    uint64_t access = table_number(table, offset + GENERIC_ACCESS, 1);
    uint64_t width = table_number(table, offset + GENERIC_BITS, 1);
    if (access != 0) {
        return access >= 3 ? 4 : (uint32_t)access;
    }
    return width >= 32 ? 4 : width >= 16 ? 2 : 1;
}

struct device_register acpi_register(struct table table, uint32_t offset)
{
    uint64_t space = table_number(table, offset + GENERIC_SPACE, 1);
    uint64_t address = table_number(table, offset + GENERIC_ADDRESS, 8);
    uint32_t bytes = access_bytes(table, offset);
    if (space == SPACE_MEMORY) {
        return register_in_memory(address, bytes, DEVICE_SPAN_BYTES);
    }
    if (space == SPACE_PORTS) {
        return register_in_ports(address, bytes);
    }
    uint32_t device = (uint32_t)bits(address, 47, 32);
    uint32_t function = (uint32_t)bits(address, 31, 16);
    uint32_t config = (uint32_t)bits(address, 15, 0);
    if (space == SPACE_PCI && address != 0 && device < 32 && function < 8 && config < 256) {
        return register_in_pci(pci_address(0, device, function, config), bytes);
    }
    return (struct device_register){0};
}

struct device_register acpi_fadt_register(enum fadt_offset generic, enum fadt_offset port,
                                          uint32_t bytes)
{
    struct table fadt = acpi_fadt();
    struct device_register reg = acpi_register(fadt, generic);
    if (reg.space == REGISTER_ABSENT) {
        return register_in_ports(table_number(fadt, port, 4), bytes);
    }
    return register_beside(reg, 0, bytes);
}

struct table acpi_oem(void)
{
    return table_part(acpi.rsdp, RSDP_OEM, OEM_BYTES);
}

const char *acpi_damaged_table(void)
{
    return acpi.damaged;
}
