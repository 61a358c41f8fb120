#include "board/rtc.h"

#include "board/timer.h"
#include "lib/memory.h"
#include "x86/access.h"

/* Linux, include/linux/mc146818rtc.h. */
enum { RTC_INDEX_PORT = 0x70, RTC_DATA_PORT = 0x71 };
enum { RTC_SECOND = 0, RTC_MINUTE = 2, RTC_HOUR = 4, RTC_DAY = 7, RTC_MONTH = 8, RTC_YEAR = 9 };
enum { RTC_STATUS = 10, RTC_CONTROL = 11 };
enum { STATUS_UPDATING = 0x80, CONTROL_24_HOURS = 0x02, CONTROL_BINARY = 0x04, HOUR_PM = 0x80 };

#define ABSENT 0xff
#define MOST_TRIES 100
#define TRY_US 100

/* At 8 GHz this is more than a second, so it serves before the TSC's rate is known. */
#define MOST_TICKS_PER_SECOND UINT64_C(9000000000)

static uint8_t cmos_read(uint8_t index)
{
    port_write(RTC_INDEX_PORT, 1, index);
    return (uint8_t)port_read(RTC_DATA_PORT, 1);
}

static uint32_t decode(uint8_t value, uint8_t control)
{
    return control & CONTROL_BINARY ? value : (value >> 4) * 10u + (value & 15);
}

/* The century byte is often stale, so years run from 2000 to 2099. */
static struct date read_once(void)
{
    uint8_t control = cmos_read(RTC_CONTROL);
    uint8_t hour = cmos_read(RTC_HOUR);
    struct date date = {
        .year = 2000 + decode(cmos_read(RTC_YEAR), control),
        .month = decode(cmos_read(RTC_MONTH), control),
        .day = decode(cmos_read(RTC_DAY), control),
        .hour = decode(hour & ~HOUR_PM, control),
        .minute = decode(cmos_read(RTC_MINUTE), control),
        .second = decode(cmos_read(RTC_SECOND), control),
    };
    if (!(control & CONTROL_24_HOURS)) {
        date.hour = date.hour % 12 + (hour & HOUR_PM ? 12 : 0);
    }
    return date;
}

static bool makes_sense(struct date date)
{
    return date.year <= 2099 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= 31 && date.hour < 24 && date.minute < 60 && date.second < 60;
}

static bool is_updating(void)
{
    return cmos_read(RTC_STATUS) & STATUS_UPDATING;
}

bool rtc_read(struct date *date)
{
    for (uint32_t tries = 0; tries < MOST_TRIES && cmos_read(RTC_STATUS) != ABSENT; tries++) {
        if (!is_updating()) {
            struct date first = read_once();
            struct date second = read_once();
            if (!is_updating() && memcmp(&first, &second, sizeof(first)) == 0) {
                *date = makes_sense(first) ? first : *date;
                return makes_sense(first);
            }
        }
        timer_delay_us(TRY_US);
    }
    return false;
}

/* The TSC when the seconds next change, or 0. They are not to be read during an update. */
static uint64_t next_second(void)
{
    uint8_t first = ABSENT;
    for (uint64_t start = ticks_now(); ticks_now() - start < MOST_TICKS_PER_SECOND;) {
        if (is_updating()) {
            continue;
        }
        uint8_t second = cmos_read(RTC_SECOND);
        if (first != ABSENT && second != first) {
            return ticks_now();
        }
        first = second;
    }
    return 0;
}

uint64_t rtc_measure_second(void)
{
    uint64_t start = cmos_read(RTC_STATUS) != ABSENT ? next_second() : 0;
    uint64_t end = start != 0 ? next_second() : 0;
    return end != 0 ? end - start : 0;
}
