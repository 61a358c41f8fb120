/* Registers were checked in Linux arch/x86/include/asm/msr-index.h and uapi/asm/mtrr.h. */
#include "x86/memory_types.h"

#include "x86/access.h"

#define CPUID_1_EDX_MTRR BIT(12)
#define CPUID_1_EDX_PAT BIT(16)
#define MSR_MTRR_CAPABILITIES 0xfe
#define HAS_FIXED_RANGES BIT(8)
#define MSR_MTRR_VARIABLE 0x200
#define MSR_PAT 0x277
#define MSR_MTRR_DEFAULT 0x2ff
#define MOST_VARIABLE_RANGES 32

static const uint16_t fixed_ranges[] = {0x250, 0x258, 0x259, 0x268, 0x269, 0x26a,
                                        0x26b, 0x26c, 0x26d, 0x26e, 0x26f};

static struct setting {
    uint32_t msr;
    uint64_t value;
} settings[2 * MOST_VARIABLE_RANGES + COUNT_OF(fixed_ranges) + 2];
static size_t setting_count;

static void remember(uint32_t msr)
{
    settings[setting_count].msr = msr;
    setting_count += msr_read(msr, &settings[setting_count].value);
}

void memory_types_remember(void)
{
    uint32_t features = cpuid_read(1, 0).edx;
    uint64_t capabilities;
    setting_count = 0;
    if ((features & CPUID_1_EDX_PAT) != 0) {
        remember(MSR_PAT);
    }
    if ((features & CPUID_1_EDX_MTRR) == 0 || !msr_read(MSR_MTRR_CAPABILITIES, &capabilities)) {
        return;
    }
    for (uint32_t i = 0; i < 2 * MIN(bits(capabilities, 7, 0), MOST_VARIABLE_RANGES); i++) {
        remember(MSR_MTRR_VARIABLE + i);
    }
    for (size_t i = 0; (capabilities & HAS_FIXED_RANGES) != 0 && i < COUNT_OF(fixed_ranges); i++) {
        remember(fixed_ranges[i]);
    }
    /* The last, because it switches the others on. */
    remember(MSR_MTRR_DEFAULT);
}

bool memory_types_differ(void)
{
    for (size_t i = 0; i < setting_count; i++) {
        uint64_t value;
        if (msr_read(settings[i].msr, &value) && value != settings[i].value) {
            return true;
        }
    }
    return false;
}

void memory_types_copy(void)
{
    if (setting_count > 0 && settings[setting_count - 1].msr == MSR_MTRR_DEFAULT) {
        msr_write(MSR_MTRR_DEFAULT, 0);
    }
    for (size_t i = 0; i < setting_count; i++) {
        msr_write(settings[i].msr, settings[i].value);
    }
}
