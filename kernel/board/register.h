/* A device's register, whichever address space it is in. */
#pragma once

#include "lib/base.h"

enum register_space { REGISTER_ABSENT, REGISTER_PORT, REGISTER_MEMORY, REGISTER_PCI };

struct device_register {
    enum register_space space;
    uint32_t bytes; /* 1, 2 or 4 */
    uintptr_t at;   /* a port, a mapped address or a pci_address() */
};

/* Absent if the address is 0 or out of reach. `span_bytes` from there on are mapped. */
struct device_register register_in_ports(uint64_t port, uint32_t bytes);
struct device_register register_in_memory(uint64_t address, uint32_t bytes, uint32_t span_bytes);
struct device_register register_in_pci(uint32_t address, uint32_t bytes);

/* Another register of the same device. */
struct device_register register_beside(struct device_register base, uint32_t offset,
                                       uint32_t bytes);

/* An absent register reads as all ones, and drops writes. */
uint32_t register_read(struct device_register reg);
void register_write(struct device_register reg, uint32_t value);
void register_change(struct device_register reg, uint32_t clear, uint32_t set);
