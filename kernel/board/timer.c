#include "board/timer.h"

#include "board/rtc.h"
#include "board/time_base.h"
#include "lib/text.h"
#include "x86/access.h"

#define GUESSED_TICKS_PER_MS 3000000
#define AGREEMENT_PERMILLE 20

/* A raised bus clock takes the TSC this far from its nominal rate. */
#define NOMINAL_PERMILLE 150

struct timer {
    struct time_base base; /* its `read` is NULL if there is none to measure against again */
    const char *name;
    char doubt[112];
    uint32_t ticks_per_ms;
    uint64_t epoch_ticks, epoch_us; /* when the present rate took over */
    uint64_t latest_us;
};

static struct timer timer;

struct survey {
    struct time_base bases[MOST_TIME_BASES];
    uint32_t rates[MOST_TIME_BASES];
    uint32_t count; /* of those that run */
};

static struct survey take_survey(void)
{
    struct survey survey = {0};
    struct time_base bases[MOST_TIME_BASES];
    uint32_t count = time_bases_find(bases);
    for (uint32_t i = 0; i < count; i++) {
        survey.bases[survey.count] = bases[i];
        survey.rates[survey.count] = time_base_measure(&bases[i]);
        survey.count += survey.rates[survey.count] != 0;
    }
    return survey;
}

/* The first base with this rate, from `first` on; or the count. */
static uint32_t find_rate(const struct survey *survey, uint32_t first, uint64_t rate,
                          uint32_t permille)
{
    while (first < survey->count && !rates_agree(survey->rates[first], rate, permille)) {
        first++;
    }
    return first;
}

/* Asks each other timer, then CPUID, and then, since that takes seconds, the real-time clock. */
static uint32_t choose(const struct survey *survey, uint32_t nominal_rate)
{
    for (uint32_t i = 0; i < survey->count; i++) {
        if (find_rate(survey, i + 1, survey->rates[i], AGREEMENT_PERMILLE) < survey->count) {
            return i;
        }
    }
    uint32_t choice = find_rate(survey, 0, nominal_rate, AGREEMENT_PERMILLE);
    if (choice == survey->count) {
        choice = find_rate(survey, 0, nominal_rate, NOMINAL_PERMILLE);
    }
    if (choice < survey->count) {
        return choice;
    }
    if (survey->count == 1 && nominal_rate == 0) {
        return 0;
    }
    choice = find_rate(survey, 0, rtc_measure_second() / 1000, NOMINAL_PERMILLE);
    if (choice < survey->count) {
        return choice;
    }
    text_format(timer.doubt, sizeof(timer.doubt),
                "no other clock bears out the %u MHz that the %s gives for the TSC",
                survey->rates[0] / 1000, survey->bases[0].name);
    return 0;
}

static void do_without_timers(uint32_t nominal_rate)
{
    const char *instead = "is the nominal one";
    timer.name = "cpuid";
    timer.ticks_per_ms = nominal_rate;
    if (timer.ticks_per_ms == 0) {
        instead = "was measured once, against the real-time clock";
        timer.name = "rtc";
        timer.ticks_per_ms = (uint32_t)(rtc_measure_second() / 1000);
    }
    if (timer.ticks_per_ms == 0) {
        instead = "is a guess";
        timer.name = NULL;
    }
    text_format(timer.doubt, sizeof(timer.doubt),
                "no PM timer, HPET or PIT runs, so the TSC's rate %s", instead);
}

void timer_open(uint32_t nominal_mhz)
{
    timer = (struct timer){.epoch_ticks = ticks_now()};
    struct survey survey = take_survey();
    if (survey.count == 0) {
        do_without_timers(nominal_mhz * 1000);
        return;
    }
    uint32_t choice = choose(&survey, nominal_mhz * 1000);
    timer.base = survey.bases[choice];
    timer.name = timer.base.name;
    timer.ticks_per_ms = survey.rates[choice];
}

uint32_t timer_calibrate(void)
{
    if (timer.base.read != NULL) {
        timer.epoch_us = timer_now_us();
        timer.epoch_ticks = ticks_now();
        uint32_t rate = time_base_measure(&timer.base);
        timer.ticks_per_ms = rate != 0 ? rate : timer.ticks_per_ms;
    }
    return timer_ticks_per_ms();
}

uint32_t timer_ticks_per_ms(void)
{
    return timer.ticks_per_ms != 0 ? timer.ticks_per_ms : GUESSED_TICKS_PER_MS;
}

const char *timer_name(void)
{
    return timer.name;
}

const char *timer_doubt(void)
{
    return timer.doubt[0] != '\0' ? timer.doubt : NULL;
}

uint64_t timer_now_us(void)
{
    uint64_t now = ticks_now();
    if (now < timer.epoch_ticks) {
        /* Firmware has written the TSC. */
        timer.epoch_ticks = now;
        timer.epoch_us = timer.latest_us;
    }
    uint64_t ticks = now - timer.epoch_ticks;
    uint32_t rate = timer_ticks_per_ms();
    uint64_t us = timer.epoch_us + ticks / rate * 1000 + ticks % rate * 1000 / rate;
    timer.latest_us = MAX(timer.latest_us, us);
    return timer.latest_us;
}

void timer_delay_us(uint32_t us)
{
    uint64_t ticks = (uint64_t)us * timer_ticks_per_ms() / 1000;
    for (uint64_t start = ticks_now(); ticks_now() - start < ticks;) {
        __builtin_ia32_pause();
    }
}
