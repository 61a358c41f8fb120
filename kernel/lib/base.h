/* Types and small helpers that every part uses. */
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB 1024u
#define MIB (1024u * KIB)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define BIT(n) (UINT64_C(1) << (n))

/*
 * Keeps a thin function in the accessors' page. An emulator runs a page with a breakpoint in it
 * hundreds of times slower, so the places where a debugger wants to stop stay clear of hot code.
 */
#if defined(__clang__)
#define LANDMARK __attribute__((section(".text.landmarks"), noinline))
#else
#define LANDMARK __attribute__((section(".text.landmarks"), noipa))
#endif

/* Bits `high` down to `low`, as manuals write them. */
static inline uint64_t bits(uint64_t value, uint32_t high, uint32_t low)
{
    return (value >> low) & (UINT64_MAX >> (63 - high + low));
}

static inline uint64_t align_down(uint64_t value, uint64_t power_of_two)
{
    return value & ~(power_of_two - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t power_of_two)
{
    return align_down(value + power_of_two - 1, power_of_two);
}

/* A quantity that may not have been measured. All zeroes means unknown, and is logged as null. */
struct reading {
    bool known;
    int64_t value;
};

#define UNKNOWN ((struct reading){.known = false})

static inline struct reading known(int64_t value)
{
    return (struct reading){.known = true, .value = value};
}
