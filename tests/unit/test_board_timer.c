#include "board/rtc.h"
#include "board/timer.h"
#include "support/fake_board.h"

#define PM_PORT 0x408
#define HPET_ADDRESS 0xfed00000

/* Each timer's speed is in percent of what it should be, and 0 stands still. */
static struct clocks {
    uint32_t pm, hpet, pit;
    bool pm_is_noise, has_rtc, rtc_stands;
    uint64_t smi_every_us, smi_us, next_smi_us;
    uint32_t pit_latch;
    uint8_t cmos[128], cmos_index;
} clocks;

static uint32_t count(uint64_t hz, uint32_t percent)
{
    return (uint32_t)(fake.ns / 1000 * hz / 100 * percent / 1000000);
}

static uint32_t read_cmos(void)
{
    uint64_t seconds = clocks.rtc_stands ? 0 : fake.ns / 1000000000;
    uint64_t us = clocks.rtc_stands ? 0 : fake.ns / 1000 % 1000000;
    if (clocks.cmos_index == 10) {
        return us > 998000 - 244 ? 0xa6 : 0x26; /* it warns 244 us ahead */
    }
    return us > 998000 ? 0xff : clocks.cmos[clocks.cmos_index] + (clocks.cmos_index ? 0 : seconds);
}

static void read_clock(enum fake_space space, uint64_t at, uint32_t *value)
{
    if (space == PORTS && at == PM_PORT) {
        *value = clocks.pm_is_noise ? (uint32_t)random() : count(3579545, clocks.pm) - 20000;
        *value &= 0xffffff;
    } else if (at == HPET_ADDRESS + 0xf0 && (fake_get(MEMORY, HPET_ADDRESS + 0x10, 4) & 1)) {
        *value = count(24000000, clocks.hpet) - 900000;
    } else if (space == PORTS && at == 0x42) {
        *value = clocks.pit_latch;
        clocks.pit_latch >>= 8;
    } else if (space == PORTS && at == 0x71 && clocks.has_rtc) {
        fake_wait_us(200);
        *value = read_cmos();
    }
    /* Between reading the counter and reading the TSC, where it does the most harm. */
    if (clocks.smi_us != 0 && fake.ns / 1000 >= clocks.next_smi_us) {
        fake_wait_us(clocks.smi_us - random() % 900);
        clocks.next_smi_us = fake.ns / 1000 + clocks.smi_every_us - random() % 16;
    }
}

static bool write_clock(enum fake_space space, uint64_t at, uint32_t value)
{
    assert_false(space == PORTS && (at == 0x40 || (at == 0x43 && value >> 6 != 2)));
    if (space == PORTS && at == 0x43 && value == 0x80) {
        clocks.pit_latch = 0 - count(1193182, fake.ports[0x61] & 1 ? clocks.pit : 0);
    } else if (space == PORTS && at == 0x70) {
        clocks.cmos_index = (uint8_t)value;
    }
    return false;
}

static void build(struct clocks wanted, bool with_acpi)
{
    fake_reset(NULL);
    clocks = wanted;
    fake.on_read = read_clock;
    fake.on_write = write_clock;
    fake.ports[0x61] = 0;
    if (with_acpi) {
        poke(fake_add_table("FACP", 116) + 76, 4, PM_PORT);
        fake_add_memory(HPET_ADDRESS, 1024);
        poke(HPET_ADDRESS + 4, 4, 41666667);
        poke_register(fake_add_table("HPET", 56) + 40, 0, 0, HPET_ADDRESS);
        fake_publish_tables();
    }
}

static void assert_measured(const char *name)
{
    assert_string_equal(timer_name(), name);
    assert_in_range(timer_ticks_per_ms(), fake.mhz * 998, fake.mhz * 1002);
}

BOARD_TEST(picks_a_timer_that_is_right)
{
    const struct {
        struct clocks clocks;
        bool with_acpi;
        uint32_t nominal_mhz;
        const char *name;
    } cases[] = {
        {{.pm = 100, .hpet = 100, .pit = 100}, true, 0, "pm_timer"},
        {{.pm = 100, .hpet = 100, .pit = 100}, true, 1500, "pm_timer"},
        {{.pm = 100, .hpet = 100}, true, 0, "pm_timer"}, /* a gated PIT */
        {{.pit = 100}, false, 0, "pit"},
        {{.hpet = 100}, true, 0, "hpet"},
        {{.pm = 200, .hpet = 100, .pit = 100}, true, 0, "hpet"}, /* would halve the clock */
        {{.pm = 7, .pit = 100}, true, 0, "pit"},                 /* would give 43 GHz */
        {{.pm = 200, .pit = 100}, true, 2800, "pit"},
        {{.pm = 110, .pit = 100}, true, 3000, "pit"},
        {{.pm = 200, .pit = 100, .has_rtc = true}, true, 0, "pit"},
        {{.pm_is_noise = true, .pit = 100}, true, 0, "pit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        build(cases[i].clocks, cases[i].with_acpi);
        timer_open(cases[i].nominal_mhz);
        assert_measured(cases[i].name);
        assert_null(timer_doubt());
    }
}

BOARD_TEST(says_so_when_the_timers_cannot_be_reconciled)
{
    build((struct clocks){.pm = 200, .pit = 100}, true);
    timer_open(0);
    assert_non_null(strstr(timer_doubt(), "pm_timer"));
}

BOARD_TEST(is_not_misled_by_smis)
{
    /* The first is a storm that breaks into every few reads. The last hides a turn of the PIT. */
    const uint64_t lengths_us[] = {900, 3000, 70000}, gaps_us[] = {20, 1237, 16000};
    for (size_t i = 0; i < COUNT_OF(lengths_us); i++) {
        for (uint64_t first_us = 0; first_us < 5100; first_us += first_us < 60 ? 1 : 997) {
            build((struct clocks){.pit = 100,
                                  .smi_us = lengths_us[i],
                                  .smi_every_us = gaps_us[i],
                                  .next_smi_us = first_us},
                  false);
            timer_open(0);
            assert_measured("pit");
        }
    }
}

BOARD_TEST(does_without_any_timer)
{
    build((struct clocks){.has_rtc = true}, false);
    timer_open(3000);
    assert_measured("cpuid");
    assert_in_range(fake.ns / 1000000, 0, 50);
    assert_non_null(timer_doubt());

    fake.mhz = 450;
    timer_open(0);
    assert_measured("rtc");

    fake.mhz = 3000;
    clocks.rtc_stands = true;
    timer_open(0);
    assert_null(timer_name());
    assert_non_null(strstr(timer_doubt(), "guess"));
    assert_int_not_equal(timer_calibrate(), 0);
}

BOARD_TEST(keeps_time_across_clock_changes)
{
    build((struct clocks){.pm = 100, .hpet = 100, .pit = 100}, true);
    timer_open(0);
    assert_in_range(fake.ns / 1000000, 0, 100);
    const uint32_t rates_mhz[] = {200, 6500, 800};
    for (size_t i = 0; i < COUNT_OF(rates_mhz); i++) {
        fake.mhz = rates_mhz[i];
        uint64_t start_ns = fake.ns;
        timer_calibrate();
        assert_in_range((fake.ns - start_ns) / 1000000, 10, 50);
        assert_measured("pm_timer");
        fake_wait_us(UINT64_C(1000000000));
        assert_in_range(timer_now_us(), fake.ns / 1001, fake.ns / 999);

        start_ns = fake.ns;
        timer_delay_us(10000);
        assert_in_range((fake.ns - start_ns) / 1000, 9990, 10020);
    }
    clocks.pm = 0;
    timer_calibrate();
    assert_measured("pm_timer");

    uint64_t before_us = timer_now_us();
    fake.ticks = 0;
    assert_int_equal(timer_now_us(), before_us);
    fake_wait_us(1000);
    assert_in_range(timer_now_us() - before_us, 995, 1005);
}

BOARD_TEST(reads_the_date_in_each_encoding)
{
    const struct {
        uint8_t cmos[12];
        struct date date;
    } cases[] = {
        {{0x59, 0, 0x07, 0, 0x23, 0, 0, 0x31, 0x12, 0x26, 0, 2}, {2026, 12, 31, 23, 7, 59}},
        {{59, 0, 7, 0, 23, 0, 0, 31, 12, 26, 0, 6}, {2026, 12, 31, 23, 7, 59}},
        {{0, 0, 0, 0, 0x12, 0, 0, 1, 1, 0, 0, 0}, {2000, 1, 1, 0, 0, 0}},
        {{0, 0, 0, 0, 0x91, 0, 0, 1, 1, 0, 0, 0}, {2000, 1, 1, 23, 0, 0}},
    };
    struct date date = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        build((struct clocks){.has_rtc = true}, false);
        timer_open(3000);
        memcpy(clocks.cmos, cases[i].cmos, sizeof(cases[i].cmos));
        assert_true(rtc_read(&date));
        assert_memory_equal(&date, &cases[i].date, sizeof(date));
    }
    fake.ns = 997000000;
    assert_true(rtc_read(&date));
    assert_int_equal(date.second, 1);
    clocks.cmos[8] = 0x13;
    assert_false(rtc_read(&date));
    clocks.has_rtc = false;
    assert_false(rtc_read(&date));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(picks_a_timer_that_is_right, fake_reset),
        cmocka_unit_test_setup(says_so_when_the_timers_cannot_be_reconciled, fake_reset),
        cmocka_unit_test_setup(is_not_misled_by_smis, fake_reset),
        cmocka_unit_test_setup(does_without_any_timer, fake_reset),
        cmocka_unit_test_setup(keeps_time_across_clock_changes, fake_reset),
        cmocka_unit_test_setup(reads_the_date_in_each_encoding, fake_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
