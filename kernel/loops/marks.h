/*
 * For assembly files. LOOP_BEGIN and LOOP_END go around the body of each inner loop, the branch
 * back included, so that debuggers and the benchmark can find it as name_begin and name_end.
 * `make analysis` also puts markers there for `cacherot analyze`. Those overwrite EBX, so that
 * build is never run.
 */
#pragma once

#ifdef ANALYSIS_BUILD
#include <cacherot/marks.h>
#else
#define CACHEROT_MARK_START
#define CACHEROT_MARK_END
#endif

/* clang-format off */
.macro LOOP_BEGIN name
    .globl \name\()_begin
\name\()_begin:
    CACHEROT_MARK_START
.endm

.macro LOOP_END name
    CACHEROT_MARK_END
    .globl \name\()_end
\name\()_end:
.endm
               /* clang-format on */
