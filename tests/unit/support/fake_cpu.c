#include "fake_cpu.h"

#include "unit.h"

#include <string.h>

struct fake_cpu fake;

static struct {
    struct {
        uint32_t leaf, subleaf;
        struct cpuid_leaf answer;
    } leaves[64];
    struct msr {
        uint32_t number;
        enum fake_msr_kind kind;
        uint64_t value;
    } msrs[256];
    uint32_t leaf_count, msr_count;
} tables;

struct cpuid_leaf *fake_leaf(uint32_t leaf, uint32_t subleaf)
{
    uint32_t i = 0;
    while (i < tables.leaf_count &&
           (tables.leaves[i].leaf != leaf || tables.leaves[i].subleaf != subleaf)) {
        i++;
    }
    assert_true(i < COUNT_OF(tables.leaves));
    tables.leaf_count = MAX(tables.leaf_count, i + 1);
    tables.leaves[i].leaf = leaf;
    tables.leaves[i].subleaf = subleaf;
    return &tables.leaves[i].answer;
}

/* Like an Intel CPU, it answers for a leaf that it lacks with its top basic leaf. */
struct cpuid_leaf fake_cpuid_read(uint32_t leaf, uint32_t subleaf)
{
    uint32_t top = fake_leaf(0, 0)->eax;
    bool extended = leaf >= 0x80000000 && leaf <= fake_leaf(0x80000000, 0)->eax;
    return *fake_leaf(leaf <= top || extended || leaf == 0x40000000 ? leaf : top, subleaf);
}

void fake_cpu(const char *vendor, uint32_t family, uint32_t model, uint32_t top_leaf,
              uint32_t top_extended_leaf)
{
    memset(&fake, 0, sizeof(fake));
    memset(&tables, 0, sizeof(tables));
    uint32_t name[3], base = MIN(family, 0xf);
    memcpy(name, vendor, sizeof(name));
    *fake_leaf(0, 0) = (struct cpuid_leaf){top_leaf, name[0], name[2], name[1]};
    fake_leaf(1, 0)->eax =
        (family - base) << 20 | model >> 4 << 16 | base << 8 | (model & 0xf) << 4;
    fake_leaf(0x80000000, 0)->eax = top_extended_leaf;
}

void fake_intel(uint32_t model)
{
    fake_cpu("GenuineIntel", 6, model, 0x20, 0x80000008);
}

void fake_amd(uint32_t family, uint32_t model)
{
    fake_cpu("AuthenticAMD", family, model, 0x10, 0x80000022);
}

void fake_topology(uint32_t apic_id, uint32_t core_shift, uint32_t package_shift)
{
    *fake_leaf(0xb, 0) = (struct cpuid_leaf){core_shift, 1, 0x100, apic_id};
    *fake_leaf(0xb, 1) = (struct cpuid_leaf){package_shift, 1, 0x201, apic_id};
}

void fake_hybrid(enum core_type type)
{
    fake_leaf(7, 0)->edx |= BIT(15);
    fake_leaf(0x1a, 0)->eax = type == CORE_EFFICIENCY ? 0x20000001 : 0x40000001;
}

void fake_brand(const char *brand)
{
    char padded[49] = "";
    strncpy(padded, brand, 48);
    for (uint32_t i = 0; i < 3; i++) {
        memcpy(fake_leaf(0x80000002 + i, 0), padded + 16 * i, 16);
    }
}

struct cpu_identity fake_identity(void)
{
    struct cpu_identity cpu;
    cpu_identify_dump(&cpu);
    return cpu;
}

static struct msr *find_msr(uint32_t number)
{
    for (uint32_t i = 0; i < tables.msr_count; i++) {
        if (tables.msrs[i].number == number) {
            return &tables.msrs[i];
        }
    }
    return NULL;
}

uint64_t *fake_msr(uint32_t msr)
{
    if (find_msr(msr) == NULL) {
        assert_true(tables.msr_count < COUNT_OF(tables.msrs));
        tables.msrs[tables.msr_count++].number = msr;
    }
    return &find_msr(msr)->value;
}

void fake_msr_kind(uint32_t msr, enum fake_msr_kind kind)
{
    fake_msr(msr);
    find_msr(msr)->kind = kind;
}

void fake_msr_range(uint32_t first, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        fake_msr(first + i);
    }
}

bool fake_msr_read(uint32_t msr, uint64_t *value)
{
    fake.accesses++;
    if (fake.before_read != NULL) {
        fake.before_read(msr);
    }
    const struct msr *found = find_msr(msr);
    if (found != NULL || fake.emulated) {
        *value = found != NULL ? found->value : 0;
    }
    return found != NULL || fake.emulated;
}

bool fake_msr_write(uint32_t msr, uint64_t value)
{
    fake.accesses++;
    if (fake.writes++ < FAKE_WRITES_MAX) {
        fake.written[fake.writes - 1] = (struct fake_write){msr, value};
    }
    struct msr *found = find_msr(msr);
    if (found == NULL) {
        return fake.emulated;
    }
    if (found->kind == MSR_STORES) {
        found->value = value;
        if (fake.after_write != NULL) {
            fake.after_write(msr, value);
        }
    }
    return found->kind != MSR_FAULTS_ON_WRITE;
}

bool fake_pmc_read(uint32_t counter, uint64_t *value)
{
    fake.accesses++;
    return fake.rdpmc != NULL && fake.rdpmc(counter, value);
}

uint32_t fake_pci_read(uint32_t address, uint32_t bytes)
{
    fake.accesses++;
    return bits(fake.pci_read != NULL ? fake.pci_read(address) : UINT32_MAX, 8 * bytes - 1, 0);
}

void fake_pci_write(uint32_t address, uint32_t bytes, uint32_t value)
{
    assert_int_equal(bytes, 4);
    fake.accesses++;
    fake.pci_writes++;
    if (fake.pci_write != NULL) {
        fake.pci_write(address, value);
    }
}

uint64_t fake_ticks_now(void)
{
    static uint64_t ticks;
    return ticks += 10000000;
}

void fake_caches_write_back(void)
{
    if (fake.wbinvd != NULL) {
        fake.wbinvd();
    }
}
