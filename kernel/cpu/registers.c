#include "cpu/registers.h"

uint64_t msr_or_zero(uint32_t msr)
{
    uint64_t value = 0;
    msr_read(msr, &value);
    return value;
}

bool msr_update(uint32_t msr, uint64_t mask, uint64_t value)
{
    uint64_t now;
    if (!msr_read(msr, &now)) {
        return false;
    }
    value &= mask;
    return (now & mask) == value ||
           (msr_write(msr, (now & ~mask) | value) && msr_read(msr, &now) && (now & mask) == value);
}

void wait_ticks(uint32_t ticks)
{
    uint64_t start = ticks_now();
    for (uint32_t i = 0; i < ticks && ticks_now() - start < ticks; i++) {
    }
}
