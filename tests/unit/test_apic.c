/* What QEMU cannot show of starting cores: x2APIC mode, and cores with other MTRRs. */
#include "support/unit.h"
#include "x86/access.h"
#include "x86/apic.h"
#include "x86/memory_types.h"

#include <string.h>

#define APIC_BASE 0x1b
#define X2APIC_COMMAND 0x830
#define XAPIC_AT_RESET 0xfee00900
#define X2APIC_MODE 0x400
#define MTRR_DEFAULT 0x2ff

static uint64_t msrs[0x900], commands[4];
static uint32_t page[1024], command_count;
static bool has_x2apic, changed_mtrr_while_on;

struct cpuid_leaf cpuid_read(uint32_t leaf, uint32_t subleaf)
{
    (void)leaf, (void)subleaf;
    return (struct cpuid_leaf){.ecx = has_x2apic << 21, .edx = 1 << 9 | 1 << 12 | 1 << 16};
}

static bool exists(uint32_t msr)
{
    return msr < 0x800 || (msrs[APIC_BASE] & X2APIC_MODE) != 0;
}

bool msr_read(uint32_t msr, uint64_t *value)
{
    *value = exists(msr) ? msrs[msr] : *value;
    return exists(msr);
}

bool msr_write(uint32_t msr, uint64_t value)
{
    assert_true(exists(msr));
    if (msr == X2APIC_COMMAND) {
        commands[command_count++] = value;
    }
    changed_mtrr_while_on |= msr >= 0x200 && msr < 0x270 && msrs[MTRR_DEFAULT] != 0;
    msrs[msr] = value;
    return true;
}

void *physical_map(uint64_t address, uint64_t bytes)
{
    assert_true(address == 0xfee00000 && bytes == sizeof(page));
    return page;
}

/* In x2APIC mode the page is gone. */
uint32_t mmio_read(volatile void *address, uint32_t bytes)
{
    assert_true(bytes == 4 && (msrs[APIC_BASE] & X2APIC_MODE) == 0);
    return *(volatile uint32_t *)address;
}

void mmio_write(volatile void *address, uint32_t bytes, uint32_t value)
{
    (void)mmio_read(address, bytes);
    *(volatile uint32_t *)address = value;
}

static int reset(void **state)
{
    (void)state;
    memset(msrs, 0, sizeof(msrs));
    memset(page, 0, sizeof(page));
    msrs[APIC_BASE] = XAPIC_AT_RESET;
    command_count = 0;
    has_x2apic = true;
    return 0;
}

static void short_ids_stay_in_xapic_mode(void **state)
{
    (void)state;
    page[0x20 / 4] = 3u << 24;
    assert_true(apic_open(false));
    assert_int_equal(msrs[APIC_BASE], XAPIC_AT_RESET);
    assert_int_equal(apic_own_id(), 3);
    apic_send_startup(254, 0x8000);
    assert_int_equal(page[0x310 / 4], 0xfe000000);
    assert_int_equal(page[0x300 / 4], 0x4608);
    assert_false(apic_can_address(255));
}

static void x2apic_mode_from_firmware_is_kept(void **state)
{
    (void)state;
    msrs[APIC_BASE] |= X2APIC_MODE;
    msrs[0x802] = 0x120;
    assert_true(apic_open(false));
    assert_int_equal(apic_own_id(), 0x120);
    apic_send_init(0x3ff);
    apic_send_startup(0x3ff, 0x9000);
    assert_int_equal(commands[0], 0x3ff0000c500);
    assert_int_equal(commands[command_count - 1], 0x3ff00004609);
}

static void long_ids_switch_every_core_to_x2apic_mode(void **state)
{
    (void)state;
    assert_true(apic_open(true));
    assert_int_equal(msrs[APIC_BASE], XAPIC_AT_RESET | X2APIC_MODE);
    assert_true(apic_can_address(511));
    reset(NULL);
    apic_enable();
    assert_int_equal(msrs[APIC_BASE], XAPIC_AT_RESET | X2APIC_MODE);
    assert_int_equal(msrs[0x80f], 0x1ff);
}

static void without_x2apic_long_ids_are_out_of_reach(void **state)
{
    (void)state;
    has_x2apic = false;
    assert_true(apic_open(true));
    assert_false(apic_can_address(256));
}

static void firmware_gets_its_timer_back(void **state)
{
    (void)state;
    page[0x320 / 4] = 0x20020;
    page[0x380 / 4] = 12345;
    apic_open(false);
    assert_int_equal(page[0x380 / 4], 0);
    apic_lend();
    assert_int_equal(page[0x320 / 4], 0x20020);
    assert_int_equal(page[0x380 / 4], 12345);
    assert_int_equal(page[0x80 / 4], 0);
}

static void another_core_takes_the_first_cores_memory_types(void **state)
{
    (void)state;
    static uint64_t first_core[COUNT_OF(msrs)];
    msrs[0xfe] = 0x508;
    msrs[0x20e] = 0x80000006;
    msrs[0x20f] = 0xf80000800;
    msrs[0x26f] = 0x0505050505050505;
    msrs[0x277] = 0x0007010600070106;
    msrs[MTRR_DEFAULT] = 0xc00;
    memcpy(first_core, msrs, sizeof(msrs));
    memory_types_remember();
    assert_false(memory_types_differ());

    msrs[0x20e] = msrs[0x20f] = msrs[0x26f] = msrs[0x277] = 0;
    assert_true(memory_types_differ());
    memory_types_copy();
    assert_memory_equal(msrs, first_core, sizeof(msrs));
    assert_false(changed_mtrr_while_on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(short_ids_stay_in_xapic_mode, reset),
        cmocka_unit_test_setup(x2apic_mode_from_firmware_is_kept, reset),
        cmocka_unit_test_setup(long_ids_switch_every_core_to_x2apic_mode, reset),
        cmocka_unit_test_setup(without_x2apic_long_ids_are_out_of_reach, reset),
        cmocka_unit_test_setup(firmware_gets_its_timer_back, reset),
        cmocka_unit_test_setup(another_core_takes_the_first_cores_memory_types, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
