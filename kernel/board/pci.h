/* The PCI functions of segment 0. The buses are walked once, at the first call. */
#pragma once

#include "board/register.h"

#define PCI_VENDOR_INTEL 0x8086
#define PCI_VENDOR_AMD 0x1022
#define PCI_VENDOR_ATI 0x1002

struct pci_function {
    uint32_t address; /* a pci_address() with offset 0 */
    uint16_t vendor, device;
    uint16_t class_code; /* class and subclass */
    uint8_t interface, revision;
};

/* The next function of that class after `previous`, which is NULL for the first. */
const struct pci_function *pci_find_class(uint16_t class_code, const struct pci_function *previous);
const struct pci_function *pci_find_id(uint16_t vendor, uint16_t device);

/* Switches on the decoding of BAR 0 and gives its first byte; absent if it has no address. */
struct device_register pci_open_first_bar(const struct pci_function *function, uint32_t span_bytes);

/* Makes the next search walk the buses again. */
void pci_forget(void);
