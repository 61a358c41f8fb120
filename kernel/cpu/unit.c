#include "cpu/unit.h"

const char *unit_name(enum unit unit)
{
    static const char *const names[UNIT_COUNT] = {
        [UNIT_UNKNOWN] = "unknown",
        [UNIT_ALU] = "alu",
        [UNIT_MUL] = "mul",
        [UNIT_X87] = "x87",
        [UNIT_VECTOR] = "vector",
        [UNIT_CRYPTO] = "crypto",
        [UNIT_L1D] = "l1d",
        [UNIT_L1I] = "l1i",
        [UNIT_L2] = "l2",
        [UNIT_L3] = "l3",
        [UNIT_RAM] = "ram",
        [UNIT_TLB] = "tlb",
        [UNIT_FRONT_END] = "front_end",
        [UNIT_LOAD_STORE] = "load_store",
        [UNIT_EXECUTION] = "execution",
        [UNIT_FPU] = "fpu",
        [UNIT_CORE] = "core",
        [UNIT_BUS] = "bus",
    };
    return names[unit < UNIT_COUNT ? unit : UNIT_UNKNOWN];
}
