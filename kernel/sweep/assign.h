/* Gives each core of a step its setup and its part of the memory. It touches no hardware. */
#pragma once

#include "sweep/machine.h"

struct team {
    uint32_t count;
    uint16_t cores[MOST_CORES];
};

/* Fills in the team, and its processors' `setup` and `needs`. Returns NULL, or why none can run. */
const char *assign_step(const struct step *step, struct team *team);
