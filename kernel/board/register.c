#include "board/register.h"

#include "x86/access.h"

struct device_register register_in_ports(uint64_t port, uint32_t bytes)
{
    if (port == 0 || port > UINT16_MAX) {
        return (struct device_register){0};
    }
    return (struct device_register){REGISTER_PORT, bytes, (uintptr_t)port};
}

struct device_register register_in_memory(uint64_t address, uint32_t bytes, uint32_t span_bytes)
{
    void *mapped = address != 0 ? physical_map(address, span_bytes) : NULL;
    if (mapped == NULL) {
        return (struct device_register){0};
    }
    return (struct device_register){REGISTER_MEMORY, bytes, (uintptr_t)mapped};
}

struct device_register register_in_pci(uint32_t address, uint32_t bytes)
{
    return (struct device_register){REGISTER_PCI, bytes, address};
}

struct device_register register_beside(struct device_register base, uint32_t offset, uint32_t bytes)
{
    return (struct device_register){base.space, bytes, base.at + offset};
}

uint32_t register_read(struct device_register reg)
{
    switch (reg.space) {
    case REGISTER_PORT:
        return port_read((uint16_t)reg.at, reg.bytes);
    case REGISTER_MEMORY:
        return mmio_read((void *)reg.at, reg.bytes);
    case REGISTER_PCI:
        return pci_read((uint32_t)reg.at, reg.bytes);
    default:
        return UINT32_MAX;
    }
}

void register_write(struct device_register reg, uint32_t value)
{
    if (reg.space == REGISTER_PORT) {
        port_write((uint16_t)reg.at, reg.bytes, value);
    } else if (reg.space == REGISTER_MEMORY) {
        mmio_write((void *)reg.at, reg.bytes, value);
    } else if (reg.space == REGISTER_PCI) {
        pci_write((uint32_t)reg.at, reg.bytes, value);
    }
}

void register_change(struct device_register reg, uint32_t clear, uint32_t set)
{
    register_write(reg, (register_read(reg) & ~clear) | set);
}
