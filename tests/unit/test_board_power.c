#include "board/power.h"
#include "support/fake_board.h"

#define PM1A 0x1804
#define PM1B 0x1904

static void assert_writes(const struct fake_write *expected, size_t count)
{
    assert_int_equal(fake.write_count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(fake.writes[i].space, expected[i].space);
        assert_int_equal(fake.writes[i].at, expected[i].at);
        assert_int_equal(fake.writes[i].value, expected[i].value);
    }
}

#define ASSERT_WRITES(...)                                                                         \
    assert_writes((struct fake_write[]){__VA_ARGS__},                                              \
                  COUNT_OF(((struct fake_write[]){__VA_ARGS__})))

static bool expect_clean_caches(enum fake_space space, uint64_t at, uint32_t value)
{
    (void)space, (void)at, (void)value;
    assert_int_equal(fake.write_backs, 1);
    return true;
}

static void reboot_with(uint32_t flags, uint8_t space, uint64_t at, uint8_t value)
{
    uint64_t fadt = fake_add_table("FACP", 244);
    poke(fadt + 112, 4, flags);
    poke_register(fadt + 116, space, 0, at);
    poke(fadt + 128, 1, value);
    fake_publish_tables();
    fake.on_write = expect_clean_caches;
    power_reboot();
}

BOARD_TEST(tries_a_warm_reset_before_the_fadt_s_cold_one)
{
    reboot_with(BIT(10), 1, 0xcf9, 0x0e);
    ASSERT_WRITES({PORTS, 0xcf9, 2}, {PORTS, 0xcf9, 6}, {PORTS, 0xcf9, 0x0e}, {PORTS, 0xcf9, 2},
                  {PORTS, 0xcf9, 6}, {PORTS, 0xcf9, 0x0a}, {PORTS, 0xcf9, 0x0e});
}

BOARD_TEST(resets_through_configuration_space)
{
    reboot_with(BIT(10), 2, UINT64_C(0x1f00020044), 9);
    assert_int_equal(fake.writes[0].space, CONFIG);
    assert_int_equal(fake.writes[0].at, pci_address(0, 0x1f, 2, 0x44));
    assert_int_equal(fake.writes[0].value, 9);
}

BOARD_TEST(an_old_board_starts_with_the_keyboard_controller)
{
    fake.ports[0x64] = 0x14;
    reboot_with(0, 1, 0xb2, 1);
    ASSERT_WRITES({PORTS, 0x64, 0xfe}, {PORTS, 0xcf9, 2}, {PORTS, 0xcf9, 6}, {PORTS, 0xcf9, 0x0a},
                  {PORTS, 0xcf9, 0x0e});
}

static uint64_t add_aml(const char *signature, const char *aml, size_t bytes)
{
    uint64_t table = fake_add_table(signature, (uint32_t)(36 + bytes));
    poke_bytes(table + 36, aml, bytes);
    return table;
}

#define ADD_AML(signature, literal) add_aml(signature, literal, sizeof(literal) - 1)

static uint64_t add_fadt(uint64_t dsdt)
{
    uint64_t fadt = fake_add_table("FACP", 276);
    poke(fadt + 40, 4, dsdt);
    poke(fadt + 48, 4, 0xb2);
    poke(fadt + 52, 1, 0xa0);
    return fadt;
}

static bool hand_over_on_request(enum fake_space space, uint64_t at, uint32_t value)
{
    fake.ports[PM1A] |= space == PORTS && at == 0xb2 && value == 0xa0;
    return false;
}

BOARD_TEST(switches_off_with_the_types_of_s5)
{
    /* A reference to _S5_ and another state's package come before the real one. */
    uint64_t dsdt = ADD_AML("DSDT", "\x70_S5_\x12\x08_S4_\x12\x06\x02\x0a\x06\x00"
                                    "\x08\\_S5_\x12\x40\x01\x04\x0b\x07\x00\x01\x00\x00");
    uint64_t fadt = add_fadt(dsdt);
    poke(fadt + 64, 4, PM1A);
    poke_register(fadt + 184, 1, 2, PM1B);
    fake_publish_tables();
    poke(dsdt + 10, 1, 'x');
    fake_set(PORTS, PM1A, 2, 0x0400);
    fake_set(PORTS, PM1B, 2, 0);
    fake.on_write = hand_over_on_request;
    assert_non_null(strstr(power_off(), "ignored"));
    ASSERT_WRITES({PORTS, 0xb2, 0xa0}, {PORTS, PM1A, 0x1c01}, {PORTS, PM1B, 0x0400},
                  {PORTS, PM1A, 0x3c01}, {PORTS, PM1B, 0x2400});
}

BOARD_TEST(finds_s5_in_an_ssdt_on_reduced_hardware)
{
    poke_register(add_fadt(ADD_AML("DSDT", "\x08_S5")) + 244, 1, 1, 0x405);
    ADD_AML("SSDT", "\x08_S5_\x12\x04\x02\x0a");
    ADD_AML("SSDT", "\x08_S5_\x12\x05\x02\x0a\x05\x00");
    fake_publish_tables();
    power_off();
    ASSERT_WRITES({PORTS, 0x405, 0x34});
}

BOARD_TEST(writes_nothing_without_s5)
{
    assert_non_null(strstr(power_off(), "_S5"));
    power_exit_emulator(35);
    ASSERT_WRITES({PORTS, 0xf4, 17});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(tries_a_warm_reset_before_the_fadt_s_cold_one, fake_reset),
        cmocka_unit_test_setup(resets_through_configuration_space, fake_reset),
        cmocka_unit_test_setup(an_old_board_starts_with_the_keyboard_controller, fake_reset),
        cmocka_unit_test_setup(switches_off_with_the_types_of_s5, fake_reset),
        cmocka_unit_test_setup(finds_s5_in_an_ssdt_on_reduced_hardware, fake_reset),
        cmocka_unit_test_setup(writes_nothing_without_s5, fake_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
