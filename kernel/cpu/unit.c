#include "cpu/unit.h"

const char *unit_name(enum unit unit)
{
    static const char *const names[UNIT_COUNT] = {
        [UNIT_UNKNOWN] = "unknown", [UNIT_ALU] = "alu",       [UNIT_MUL] = "mul",
        [UNIT_X87] = "x87",         [UNIT_VECTOR] = "vector", [UNIT_CRYPTO] = "crypto",
        [UNIT_L1D] = "l1d",         [UNIT_L1I] = "l1i",       [UNIT_L2] = "l2",
        [UNIT_L3] = "l3",           [UNIT_RAM] = "ram",
    };
    return names[unit < UNIT_COUNT ? unit : UNIT_UNKNOWN];
}
