/* The ACPI tables. Offsets were checked against Linux's include/acpi/actbl.h. */
#pragma once

#include "board/register.h"
#include "board/table.h"

#define ACPI_HEADER_BYTES 36

/* Call once, before all else in board/. With no address, or a wrong one, it searches the BIOS. */
bool acpi_open(uint64_t rsdp_address);

/* The table with this signature; an empty one if it is absent or damaged. */
struct table acpi_table(const char *signature);

/* The same for a table that another points to. Its checksum is not held against it. */
struct table acpi_table_at(uint64_t address, const char *signature);

/* The generic address structure at `offset`; an absent register if we cannot reach it. */
struct device_register acpi_register(struct table table, uint32_t offset);

/* The six characters of the OEM id; empty without ACPI. */
const char *acpi_oem(void);

/* The signature of a table that acpi_table() has turned down as damaged, for the log; or NULL. */
const char *acpi_damaged_table(void);
