#include "board/time_base.h"

#include "board/acpi.h"
#include "x86/access.h"

/* Linux, include/linux/acpi_pmtmr.h. A 32-bit timer serves as a 24-bit one. */
#define PM_TIMER_HZ 3579545
#define PM_TIMER_MASK 0xffffff

/* Linux, arch/x86/include/asm/hpet.h. The period is in femtoseconds. */
enum { HPET_TABLE_REGISTER = 40, HPET_PERIOD = 0x04, HPET_CONFIG = 0x10, HPET_COUNTER = 0xf0 };
enum { HPET_ENABLE = 1, HPET_SHORTEST_PERIOD = 1000000, HPET_LONGEST_PERIOD = 100000000 };
#define FEMTOSECONDS_PER_SECOND UINT64_C(1000000000000000)

/* Linux, arch/x86/kernel/tsc.c. Channel 2 is the one that raises no interrupt. */
#define PIT_HZ 1193182
enum { PIT_CHANNEL_2 = 0x42, PIT_COMMAND = 0x43, PIT_GATE_PORT = 0x61 };
enum { PIT_LATCH_2 = 0x80, PIT_REPEAT_2 = 0xb4, GATE_OPEN = 0x01, GATE_NMI_MASKS = 0x0c };

#define WINDOWS 5
#define WINDOW_MS 5
#define WINDOW_PERMILLE 10
#define ATTEMPTS 3
#define READS_PER_MOMENT 4
#define MOST_READS_WITHOUT_CHANGE 5000
#define MOST_READS_PER_WINDOW 2000000

/* From an emulator that counts instructions, to beyond any record. */
#define SLOWEST_TICKS_PER_MS 1000
#define FASTEST_TICKS_PER_MS 12000000

struct moment {
    uint64_t ticks;
    uint32_t count;
};

struct window {
    uint64_t ticks, counts;
};

static uint32_t read_pit(struct device_register counter)
{
    port_write(PIT_COMMAND, 1, PIT_LATCH_2);
    uint32_t low = register_read(counter);
    return ~(register_read(counter) << 8 | low);
}

static void start_pit(void)
{
    port_write(PIT_GATE_PORT, 1, (port_read(PIT_GATE_PORT, 1) & GATE_NMI_MASKS) | GATE_OPEN);
    port_write(PIT_COMMAND, 1, PIT_REPEAT_2);
    port_write(PIT_CHANNEL_2, 1, 0);
    port_write(PIT_CHANNEL_2, 1, 0);
}

static bool start_hpet(struct time_base *base)
{
    struct device_register hpet = acpi_register(acpi_table("HPET"), HPET_TABLE_REGISTER);
    if (hpet.space != REGISTER_MEMORY) {
        return false;
    }
    uint32_t period = register_read(register_beside(hpet, HPET_PERIOD, 4));
    if (period < HPET_SHORTEST_PERIOD || period > HPET_LONGEST_PERIOD) {
        return false;
    }
    register_change(register_beside(hpet, HPET_CONFIG, 4), 0, HPET_ENABLE);
    *base = (struct time_base){"hpet", register_read, register_beside(hpet, HPET_COUNTER, 4),
                               UINT32_MAX, (uint32_t)(FEMTOSECONDS_PER_SECOND / period)};
    return true;
}

uint32_t time_bases_find(struct time_base bases[MOST_TIME_BASES])
{
    uint32_t count = 0;
    struct device_register pm = acpi_fadt_register(FADT_X_PM_TIMER, FADT_PM_TIMER, 4);
    if (pm.space != REGISTER_ABSENT) {
        bases[count++] =
            (struct time_base){"pm_timer", register_read, pm, PM_TIMER_MASK, PM_TIMER_HZ};
    }
    count += start_hpet(&bases[count]);
    bases[count++] = (struct time_base){"pit", read_pit, register_in_ports(PIT_CHANNEL_2, 1),
                                        UINT16_MAX, PIT_HZ};
    return count;
}

/* The quickest of a few reads, which is one that no SMI broke into. */
static struct moment take_moment(const struct time_base *base)
{
    struct moment best = {0};
    uint64_t shortest = UINT64_MAX;
    for (uint32_t i = 0; i < READS_PER_MOMENT; i++) {
        uint64_t before = ticks_now();
        uint32_t count = base->read(base->counter);
        uint64_t taken = ticks_now() - before;
        if (taken < shortest) {
            shortest = taken;
            best = (struct moment){.ticks = before + taken / 2, .count = count};
        }
    }
    return best;
}

static bool wait_one_window(const struct time_base *base, uint32_t start)
{
    for (uint32_t reads = 0; reads < MOST_READS_PER_WINDOW; reads++) {
        uint32_t passed = (base->read(base->counter) - start) & base->mask;
        if (passed >= base->hz / 1000 * WINDOW_MS) {
            return true;
        }
        if (passed == 0 && reads == MOST_READS_WITHOUT_CHANGE) {
            break;
        }
    }
    return false;
}

static bool take_windows(const struct time_base *base, struct window windows[WINDOWS])
{
    struct moment start = take_moment(base);
    for (uint32_t i = 0; i < WINDOWS; i++) {
        if (!wait_one_window(base, start.count)) {
            return false;
        }
        struct moment end = take_moment(base);
        windows[i].ticks = end.ticks - start.ticks;
        windows[i].counts = (end.count - start.count) & base->mask;
        start = end;
    }
    return true;
}

static uint64_t ticks_per_ms(const struct time_base *base, struct window window)
{
    return window.counts > 0 ? window.ticks * base->hz / (window.counts * 1000) : 0;
}

/* A window in which the counter wrapped unseen, or misread, has no majority behind it. */
static uint64_t majority_rate(const struct time_base *base, const struct window windows[WINDOWS])
{
    for (uint32_t i = 0; i < WINDOWS; i++) {
        struct window sum = {0};
        uint32_t votes = 0;
        for (uint32_t j = 0; j < WINDOWS; j++) {
            if (rates_agree(ticks_per_ms(base, windows[j]), ticks_per_ms(base, windows[i]),
                            WINDOW_PERMILLE)) {
                sum.ticks += windows[j].ticks;
                sum.counts += windows[j].counts;
                votes++;
            }
        }
        if (votes > WINDOWS / 2) {
            return ticks_per_ms(base, sum);
        }
    }
    return 0;
}

uint32_t time_base_measure(const struct time_base *base)
{
    if (base->read == read_pit) {
        start_pit(); /* each time, since a BIOS that has beeped leaves the gate shut */
    }
    struct window windows[WINDOWS];
    for (uint32_t attempt = 0; attempt < ATTEMPTS && take_windows(base, windows); attempt++) {
        uint64_t rate = majority_rate(base, windows);
        if (rate >= SLOWEST_TICKS_PER_MS && rate <= FASTEST_TICKS_PER_MS) {
            return (uint32_t)rate;
        }
    }
    return 0;
}

bool rates_agree(uint64_t rate, uint64_t reference, uint32_t permille)
{
    uint64_t difference = rate > reference ? rate - reference : reference - rate;
    return rate != 0 && difference * 1000 <= reference * permille;
}
