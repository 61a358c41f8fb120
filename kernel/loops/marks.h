/*
 * For assembly files. LOOP_BEGIN and LOOP_END go around the body of each inner loop, the branch
 * back included, so that debuggers and analysers can find it as name_begin and name_end.
 */
#pragma once

/* clang-format off */
.macro LOOP_BEGIN name
    .globl \name\()_begin
\name\()_begin:
.endm

.macro LOOP_END name
    .globl \name\()_end
\name\()_end:
.endm
               /* clang-format on */
