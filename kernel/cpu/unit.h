/* The parts of a CPU that a loop loads and that a fault is blamed on: the log's `where`. */
#pragma once

enum unit {
    UNIT_UNKNOWN,
    UNIT_ALU,
    UNIT_MUL,
    UNIT_X87,
    UNIT_VECTOR,
    UNIT_CRYPTO,
    UNIT_L1D,
    UNIT_L1I,
    UNIT_L2,
    UNIT_L3,
    UNIT_RAM,
    /* Only a machine check names the rest. Journals hold these numbers, so add at the end. */
    UNIT_COUNT,
};

const char *unit_name(enum unit unit);
