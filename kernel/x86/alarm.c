/* The 8259 and 8254 were checked in Linux arch/x86/kernel/i8259.c and clocksource/i8253.c. */
#include "x86/alarm.h"

#include "x86/access.h"
#include "x86/apic.h"
#include "x86/registers.h"

#define PIC_COMMAND 0x20
#define PIC_MASK 0x21
#define SECOND_PIC_MASK 0xa1
#define PIC_END_OF_INTERRUPT 0x20
#define PIC_BIOS_FIRST_VECTOR 0x08
#define PIT_COUNT 0x40
#define PIT_COMMAND 0x43
#define PIT_ONE_SHOT 0x30
#define PIT_PERIODIC 0x34
#define PIT_COUNTS_PER_MS 1193
#define LONGEST_SHOT_MS 100000
#define CALIBRATION_US 500
#define CALIBRATION_TRIES 3

static uint32_t tick_rate, counts_per_ms;
static uint8_t firmware_masks[2];

static void pic_start_at(uint8_t first_vector)
{
    static const uint8_t initialise = 0x11, second_pic_on_line_2 = 0x04, x86_mode = 0x01;
    port_write(PIC_COMMAND, 1, initialise);
    port_write(PIC_MASK, 1, first_vector);
    port_write(PIC_MASK, 1, second_pic_on_line_2);
    port_write(PIC_MASK, 1, x86_mode);
}

static void pit_start(uint8_t mode, uint16_t count)
{
    port_write(PIT_COMMAND, 1, mode);
    port_write(PIT_COUNT, 1, count & 0xff);
    port_write(PIT_COUNT, 1, count >> 8);
}

static void take_pics(void)
{
    firmware_masks[0] = (uint8_t)port_read(PIC_MASK, 1);
    firmware_masks[1] = (uint8_t)port_read(SECOND_PIC_MASK, 1);
    if (!apic_is_present()) {
        pic_start_at(VECTOR_ALARM);
    }
    port_write(PIC_MASK, 1, apic_is_present() ? 0xff : 0xfe);
    port_write(SECOND_PIC_MASK, 1, 0xff);
}

/* A delay between the two clocks' readings lowers the result, and an early alarm does no harm. */
static uint32_t measure_apic_timer(void)
{
    uint64_t start = ticks_now();
    apic_timer_start(UINT32_MAX);
    while (ticks_now() - start < alarm_ticks_in(CALIBRATION_US)) {
    }
    uint64_t counted = UINT32_MAX - apic_timer_left();
    uint64_t ticks = ticks_now() - start;
    apic_timer_start(0);
    return (uint32_t)(counted * tick_rate / ticks);
}

void alarm_open(uint32_t ticks_per_ms)
{
    tick_rate = ticks_per_ms;
    take_pics();
    counts_per_ms = apic_is_present() ? 1 : PIT_COUNTS_PER_MS;
    for (uint32_t i = 0; apic_is_present() && i < CALIBRATION_TRIES; i++) {
        uint32_t measured = measure_apic_timer();
        counts_per_ms = MAX(counts_per_ms, measured);
    }
}

bool alarm_is_open(void)
{
    return counts_per_ms != 0;
}

void alarm_set_tick_rate(uint32_t ticks_per_ms)
{
    tick_rate = ticks_per_ms;
}

uint64_t alarm_ticks_in(uint32_t us)
{
    return (uint64_t)us * tick_rate / 1000;
}

void alarm_set(uint64_t due_ticks)
{
    uint64_t now = ticks_now();
    uint64_t ticks = MIN(MAX(due_ticks, now) - now, (uint64_t)LONGEST_SHOT_MS * tick_rate);
    uint64_t count = due_ticks == 0 ? 0 : ticks * counts_per_ms / tick_rate + 1;
    if (apic_is_present()) {
        apic_timer_start((uint32_t)MIN(count, UINT32_MAX));
    } else if (count != 0) {
        pit_start(PIT_ONE_SHOT, (uint16_t)MIN(count + 1, UINT16_MAX));
    }
}

bool alarm_interrupt(uint64_t due_ticks)
{
    if (apic_is_present()) {
        apic_end_interrupt();
    } else {
        port_write(PIC_COMMAND, 1, PIC_END_OF_INTERRUPT);
    }
    bool due = due_ticks != 0 && ticks_now() >= due_ticks;
    if (!due) {
        alarm_set(due_ticks);
    }
    return due;
}

void alarm_lend(void)
{
    if (!apic_is_present()) {
        pit_start(PIT_PERIODIC, 0);
        pic_start_at(PIC_BIOS_FIRST_VECTOR);
    }
    port_write(PIC_MASK, 1, firmware_masks[0]);
    port_write(SECOND_PIC_MASK, 1, firmware_masks[1]);
    apic_lend();
}

void alarm_take_back(void)
{
    apic_take_back();
    take_pics();
}
