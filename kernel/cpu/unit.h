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
    UNIT_TLB,
    UNIT_FRONT_END,  /* fetch queues, branch predictors, decoders and microcode */
    UNIT_LOAD_STORE, /* the queues and buffers between the core and its L1D */
    UNIT_EXECUTION,  /* integer register files, schedulers and retirement */
    UNIT_FPU,        /* the same for x87 and vector code */
    UNIT_CORE,       /* somewhere inside the core */
    UNIT_BUS,        /* the front-side bus, the fabric or a link */
    UNIT_COUNT,
};

const char *unit_name(enum unit unit);
