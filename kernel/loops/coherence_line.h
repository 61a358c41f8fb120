/* What coherence.c hands to its inner loop. */
#pragma once

#define RENEWAL_OLD 0
#define RENEWAL_OLD_STEP 4
#define RENEWAL_NEW 8
#define RENEWAL_NEW_STEP 12
#define RENEWAL_READ 16
#define RENEWAL_AT 24
#define RENEWAL_END 32

#ifndef __ASSEMBLER__
#include "lib/base.h"

/* The halves of a payload's words grow by one step each. */
struct series {
    uint32_t value, step;
};

struct renewal {
    struct series old, new; /* on return, `old` stands at the half where the loop stopped */
    uint32_t read;          /* that half, if it stopped early */
    alignas(8) uint64_t *at;
    alignas(8) uint64_t *end;
};

_Static_assert(offsetof(struct renewal, new) == RENEWAL_NEW &&
                   offsetof(struct renewal, read) == RENEWAL_READ &&
                   offsetof(struct renewal, at) == RENEWAL_AT &&
                   offsetof(struct renewal, end) == RENEWAL_END,
               "the assembly's offsets");

/* Replaces old words with new ones from `at` on. It stops at a bad word, and leaves that alone. */
void coherence_run(struct renewal *renewal);
#endif
