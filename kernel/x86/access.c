#include "x86/access.h"

#define PCI_ADDRESS_PORT 0xcf8
#define PCI_DATA_PORT 0xcfc
#define PCI_ENABLE 0x80000000u

struct cpuid_leaf cpuid_read(uint32_t leaf, uint32_t subleaf)
{
    struct cpuid_leaf answer;
    bool trapped;
    __asm__ volatile("call access_cpuid"
                     : "=a"(answer.eax), "=b"(answer.ebx), "=c"(answer.ecx), "=d"(answer.edx),
                       "=@ccc"(trapped)
                     : "a"(leaf), "c"(subleaf)
                     : "memory");
    return trapped ? (struct cpuid_leaf){0} : answer;
}

static bool deliver(bool trapped, uint32_t low, uint32_t high, uint64_t *value)
{
    if (!trapped) {
        *value = (uint64_t)high << 32 | low;
    }
    return !trapped;
}

bool msr_read(uint32_t msr, uint64_t *value)
{
    uint32_t low, high;
    bool trapped;
    __asm__ volatile("call access_rdmsr" : "=a"(low), "=d"(high), "=@ccc"(trapped) : "c"(msr));
    return deliver(trapped, low, high, value);
}

bool pmc_read(uint32_t counter, uint64_t *value)
{
    uint32_t low, high;
    bool trapped;
    __asm__ volatile("call access_rdpmc" : "=a"(low), "=d"(high), "=@ccc"(trapped) : "c"(counter));
    return deliver(trapped, low, high, value);
}

bool msr_write(uint32_t msr, uint64_t value)
{
    bool trapped;
    __asm__ volatile("call access_wrmsr"
                     : "=@ccc"(trapped)
                     : "c"(msr), "a"((uint32_t)value), "d"((uint32_t)(value >> 32))
                     : "memory");
    return !trapped;
}

LANDMARK uint32_t pci_read(uint32_t address, uint32_t bytes)
{
    port_write(PCI_ADDRESS_PORT, 4, PCI_ENABLE | (address & ~3u));
    return port_read(PCI_DATA_PORT + (address & 3), bytes);
}

LANDMARK void pci_write(uint32_t address, uint32_t bytes, uint32_t value)
{
    port_write(PCI_ADDRESS_PORT, 4, PCI_ENABLE | (address & ~3u));
    port_write(PCI_DATA_PORT + (address & 3), bytes, value);
}

uint32_t port_read(uint16_t port, uint32_t bytes)
{
    uint32_t value = 0;
    if (bytes == 1) {
        __asm__ volatile("inb %1, %b0" : "+a"(value) : "d"(port));
    } else if (bytes == 2) {
        __asm__ volatile("inw %1, %w0" : "+a"(value) : "d"(port));
    } else {
        __asm__ volatile("inl %1, %0" : "=a"(value) : "d"(port));
    }
    return value;
}

void port_write(uint16_t port, uint32_t bytes, uint32_t value)
{
    if (bytes == 1) {
        __asm__ volatile("outb %b0, %1" : : "a"(value), "d"(port));
    } else if (bytes == 2) {
        __asm__ volatile("outw %w0, %1" : : "a"(value), "d"(port));
    } else {
        __asm__ volatile("outl %0, %1" : : "a"(value), "d"(port));
    }
}

uint32_t mmio_read(volatile void *address, uint32_t bytes)
{
    return bytes == 1   ? *(volatile uint8_t *)address
           : bytes == 2 ? *(volatile uint16_t *)address
                        : *(volatile uint32_t *)address;
}

void mmio_write(volatile void *address, uint32_t bytes, uint32_t value)
{
    if (bytes == 1) {
        *(volatile uint8_t *)address = (uint8_t)value;
    } else if (bytes == 2) {
        *(volatile uint16_t *)address = (uint16_t)value;
    } else {
        *(volatile uint32_t *)address = value;
    }
}

uint64_t ticks_now(void)
{
    uint32_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return (uint64_t)high << 32 | low;
}

void caches_write_back(void)
{
    __asm__ volatile("wbinvd" : : : "memory");
}
