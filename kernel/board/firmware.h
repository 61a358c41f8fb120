/* Whose board this is, from ACPI and SMBIOS. Serial numbers are never read. */
#pragma once

#include "lib/base.h"

struct firmware {
    char vendors[160]; /* the log's `firmware`: "ACPI BOCHS; BIOS SeaBIOS; system QEMU"; or "" */
    char board[96];    /* maker and model, for the screen and the machine's id; or "" */
    bool emulated;     /* the names are those of an emulator or a virtual machine */
};

/* Call acpi_open() first. With no address, or a wrong one, it searches the BIOS. */
void firmware_identify(uint64_t smbios_address, struct firmware *firmware);
