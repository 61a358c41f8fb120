/*
 * A CPU made of tables. A test that wants it in the place of the real one says USE_FAKE_CPU once.
 * An MSR that was never given faults, and so does RDPMC without a hook.
 */
#pragma once

#include "cpu/identity.h"

#define FAKE_WRITES_MAX 256

enum fake_msr_kind { MSR_STORES, MSR_FAULTS_ON_WRITE, MSR_DROPS_WRITES };

struct fake_write {
    uint32_t msr;
    uint64_t value;
};

struct fake_cpu {
    bool emulated; /* as in QEMU, every unknown MSR reads as 0 and drops writes */
    void (*before_read)(uint32_t msr);
    void (*after_write)(uint32_t msr, uint64_t value);
    bool (*rdpmc)(uint32_t counter, uint64_t *value);
    void (*wbinvd)(void);
    uint32_t (*pci_read)(uint32_t address);
    void (*pci_write)(uint32_t address, uint32_t value);

    uint32_t accesses, pci_writes;
    uint32_t writes; /* all that were tried; the first are in `written` */
    struct fake_write written[FAKE_WRITES_MAX];
};

extern struct fake_cpu fake;

/* Starts afresh, as a CPU with these leaves and none set. */
void fake_cpu(const char *vendor, uint32_t family, uint32_t model, uint32_t top_leaf,
              uint32_t top_extended_leaf);
void fake_intel(uint32_t model);
void fake_amd(uint32_t family, uint32_t model);
struct cpuid_leaf *fake_leaf(uint32_t leaf, uint32_t subleaf);
void fake_topology(uint32_t apic_id, uint32_t core_shift, uint32_t package_shift);
void fake_hybrid(enum core_type type);
void fake_brand(const char *brand);
struct cpu_identity fake_identity(void);

/* Makes the MSR exist. */
uint64_t *fake_msr(uint32_t msr);
void fake_msr_kind(uint32_t msr, enum fake_msr_kind kind);
void fake_msr_range(uint32_t first, uint32_t count);

struct cpuid_leaf fake_cpuid_read(uint32_t leaf, uint32_t subleaf);
bool fake_msr_read(uint32_t msr, uint64_t *value);
bool fake_msr_write(uint32_t msr, uint64_t value);
bool fake_pmc_read(uint32_t counter, uint64_t *value);
uint32_t fake_pci_read(uint32_t address, uint32_t bytes);
void fake_pci_write(uint32_t address, uint32_t bytes, uint32_t value);
uint64_t fake_ticks_now(void);
void fake_caches_write_back(void);

/* clang-format off */
#define USE_FAKE_CPU                                                                               \
    struct cpuid_leaf cpuid_read(uint32_t leaf, uint32_t subleaf)                                  \
        { return fake_cpuid_read(leaf, subleaf); }                                                 \
    bool msr_read(uint32_t msr, uint64_t *value) { return fake_msr_read(msr, value); }             \
    bool msr_write(uint32_t msr, uint64_t value) { return fake_msr_write(msr, value); }            \
    bool pmc_read(uint32_t counter, uint64_t *value) { return fake_pmc_read(counter, value); }     \
    uint32_t pci_read(uint32_t address, uint32_t bytes) { return fake_pci_read(address, bytes); }  \
    void pci_write(uint32_t address, uint32_t bytes, uint32_t value)                               \
        { fake_pci_write(address, bytes, value); }                                                 \
    uint64_t ticks_now(void) { return fake_ticks_now(); }                                          \
    void caches_write_back(void) { fake_caches_write_back(); }                                     \
    extern struct fake_cpu fake
/* clang-format on */
