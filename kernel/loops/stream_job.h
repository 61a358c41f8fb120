/* What stream.c hands to the inner loops of stream_rows.S. */
#pragma once

#ifdef __x86_64__
#define ROW_VECTORS 4
#else
#define ROW_VECTORS 2 /* there are only eight registers */
#endif

#define JOB_LANES 0
#define JOB_DIFFERENCES 256
#define JOB_STEP 512
#define JOB_REWIND 516
#define JOB_SWEEPS 520
#define JOB_DONE 524
#define JOB_LEFT 528
#define JOB_FROM 536
#define JOB_TO 544
#define JOB_STOP 552

#ifndef __ASSEMBLER__
#include "lib/base.h"

#define ROW_MOST_WORDS 32u

struct stream_job {
    /* The row at `from`. On return the row at `stop` if that differed, else the first once more. */
    alignas(64) uint64_t lanes[ROW_MOST_WORDS];
    uint64_t differences[ROW_MOST_WORDS]; /* lanes XOR the row that differed */
    uint32_t step;                        /* added to each 32-bit lane after each row */
    uint32_t rewind;                      /* and after each sweep */
    uint32_t sweeps;
    uint32_t done, left; /* counted apart, so that a flip in either shows */
    alignas(8) uint8_t *from;
    alignas(8) uint8_t *to;
    alignas(8) uint8_t *stop;
};

_Static_assert(offsetof(struct stream_job, differences) == JOB_DIFFERENCES &&
                   offsetof(struct stream_job, step) == JOB_STEP &&
                   offsetof(struct stream_job, left) == JOB_LEFT &&
                   offsetof(struct stream_job, from) == JOB_FROM &&
                   offsetof(struct stream_job, stop) == JOB_STOP,
               "the assembly's offsets");

typedef void stream_code(struct stream_job *job);
#endif
