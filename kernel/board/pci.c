#include "board/pci.h"

#include "x86/access.h"

/* Linux, include/uapi/linux/pci_regs.h. */
enum { PCI_ID = 0, PCI_COMMAND = 4, PCI_CLASS = 8, PCI_HEADER_TYPE = 0x0e, PCI_BAR0 = 0x10 };
enum { PCI_SECONDARY_BUS = 0x19, CLASS_BRIDGE = 0x0604, HEADER_MULTIFUNCTION = 0x80 };
enum { COMMAND_PORTS = 1, COMMAND_MEMORY = 2, BAR_PORTS = 1, BAR_64_BITS = 4 };
enum { BUSES = 256, DEVICES = 32, FUNCTIONS = 8 };

#define MOST_FUNCTIONS 512

static struct {
    bool walked;
    uint32_t count;
    struct pci_function functions[MOST_FUNCTIONS];
} pci;

static bool is_present(uint32_t id)
{
    return (uint16_t)id != UINT16_MAX && (uint16_t)id != 0;
}

static bool add_function(uint32_t address, bool behind_bridge[BUSES])
{
    uint32_t id = pci_read(address + PCI_ID, 4);
    if (!is_present(id) || pci.count == MOST_FUNCTIONS) {
        return false;
    }
    uint32_t kind = pci_read(address + PCI_CLASS, 4);
    pci.functions[pci.count++] = (struct pci_function){
        .address = address,
        .vendor = (uint16_t)id,
        .device = (uint16_t)(id >> 16),
        .class_code = (uint16_t)(kind >> 16),
        .interface = (uint8_t)(kind >> 8),
        .revision = (uint8_t)kind,
    };
    if (kind >> 16 == CLASS_BRIDGE) {
        behind_bridge[(uint8_t)pci_read(address + PCI_SECONDARY_BUS, 1)] = true;
    }
    return true;
}

static void add_device(uint32_t bus, uint32_t device, bool behind_bridge[BUSES])
{
    uint32_t first = pci_address(bus, device, 0, 0);
    if (add_function(first, behind_bridge) &&
        (pci_read(first + PCI_HEADER_TYPE, 1) & HEADER_MULTIFUNCTION)) {
        for (uint32_t function = 1; function < FUNCTIONS; function++) {
            add_function(pci_address(bus, device, function, 0), behind_bridge);
        }
    }
}

/* A bus that no bridge leads to is searched if it has a device 0, as a server's other roots do. */
static void walk(void)
{
    if (pci.walked) {
        return;
    }
    bool behind_bridge[BUSES] = {[0] = true};
    for (uint32_t bus = 0; bus < BUSES; bus++) {
        if (behind_bridge[bus] || is_present(pci_read(pci_address(bus, 0, 0, PCI_ID), 4))) {
            for (uint32_t device = 0; device < DEVICES; device++) {
                add_device(bus, device, behind_bridge);
            }
        }
    }
    pci.walked = true;
}

const struct pci_function *pci_find_class(uint16_t class_code, const struct pci_function *previous)
{
    walk();
    const struct pci_function *function = previous != NULL ? previous + 1 : pci.functions;
    for (; function < pci.functions + pci.count; function++) {
        if (function->class_code == class_code) {
            return function;
        }
    }
    return NULL;
}

const struct pci_function *pci_find_id(uint16_t vendor, uint16_t device)
{
    walk();
    for (uint32_t i = 0; i < pci.count; i++) {
        if (pci.functions[i].vendor == vendor && pci.functions[i].device == device) {
            return &pci.functions[i];
        }
    }
    return NULL;
}

struct device_register pci_open_first_bar(const struct pci_function *function, uint32_t span_bytes)
{
    uint64_t bar = pci_read(function->address + PCI_BAR0, 4);
    bool in_ports = bar & BAR_PORTS;
    if (!in_ports && (bar & BAR_64_BITS)) {
        bar |= (uint64_t)pci_read(function->address + PCI_BAR0 + 4, 4) << 32;
    }
    struct device_register first = in_ports
                                       ? register_in_ports(align_down(bar, 4), 1)
                                       : register_in_memory(align_down(bar, 16), 1, span_bytes);
    if (first.space != REGISTER_ABSENT) {
        register_change(register_in_pci(function->address + PCI_COMMAND, 2), 0,
                        in_ports ? COMMAND_PORTS : COMMAND_MEMORY);
    }
    return first;
}

void pci_forget(void)
{
    pci.walked = false;
    pci.count = 0;
}
