/* Spreads flips over the phases of a loop, its inner loops, and every turn that those take. */
#pragma once

#include "trial.h"

struct campaign {
    uint32_t flips;      /* for each target, in each row of the table */
    uint32_t most_turns; /* of an inner loop, from its first, over which flips are spread */
    uint32_t seed;
    bool verbose;
};

/* `order` names a loop and a level at which it can run. */
struct tally walk_loop(const struct campaign *campaign, const struct program *program,
                       struct order order);
