/*
 * The hardware as the layers above see it. The kernel's link supplies the instructions; on the
 * host, a test or a command supplies something else. A function that returns bool returns false
 * if the CPU raised #GP or #UD, and then leaves its output alone.
 */
#pragma once

#include "lib/base.h"

struct cpuid_leaf {
    uint32_t eax, ebx, ecx, edx;
};

/* The caller checks that the leaf exists: CPUs answer for others with some other leaf's data. */
struct cpuid_leaf cpuid_read(uint32_t leaf, uint32_t subleaf);

bool msr_read(uint32_t msr, uint64_t *value);
bool msr_write(uint32_t msr, uint64_t value);
bool pmc_read(uint32_t counter, uint64_t *value);

/* A configuration register as port 0xCF8 takes it, less the enable bit. */
static inline uint32_t pci_address(uint32_t bus, uint32_t device, uint32_t function,
                                   uint32_t offset)
{
    return bus << 16 | device << 11 | function << 8 | offset;
}

/* `bytes` is 1, 2 or 4. An absent device reads as all ones. One core at a time. */
uint32_t pci_read(uint32_t address, uint32_t bytes);
void pci_write(uint32_t address, uint32_t bytes, uint32_t value);

uint32_t port_read(uint16_t port, uint32_t bytes);
void port_write(uint16_t port, uint32_t bytes, uint32_t value);

/* Makes firmware tables or a device's memory reachable. NULL if this kernel cannot reach them. */
void *physical_map(uint64_t address, uint64_t bytes);
uint32_t mmio_read(volatile void *address, uint32_t bytes);
void mmio_write(volatile void *address, uint32_t bytes, uint32_t value);

/* This core's time-stamp counter. It touches no memory but the stack. */
uint64_t ticks_now(void);

/* WBINVD, for CPUs without CLFLUSH. */
void caches_write_back(void);
