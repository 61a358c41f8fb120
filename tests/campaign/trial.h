/* One flip, and what became of it. */
#pragma once

#include "liveness.h"

enum target { TARGET_DATA, TARGET_REGISTERS, TARGET_CODE, TARGETS };

struct tally {
    uint32_t flips[TARGETS], caught[TARGETS];
    uint32_t mismatches, exceptions, hangs;
    uint32_t excuses[EXCUSES];  /* of the flips in code that were not caught */
    uint32_t blinding;          /* of those, the ones after which a flip in the buffer was missed */
    uint32_t blamed, bit_named; /* register flips laid on the twins, and those with the right bit */
};

/* The subject stands at the top of `region`, as `moment` holds it. */
struct trial {
    const struct tracee *tracee;
    const struct region *region;
    struct register_widths widths;
    struct snapshot moment;
    uint64_t *random;
    struct tally *tally;
    bool quiet;   /* print no miss */
    bool verbose; /* also print the flips in code that were not caught */
};

/* Flips one random bit and counts the outcome. Returns false, and counts nothing, if it was dead.
 */
bool trial_run(struct trial *trial, enum target target);

/* Does all that a trial does but the flip, and ends the campaign if the loop reports a fault. */
void trial_control(struct trial *trial);
