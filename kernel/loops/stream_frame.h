/*
 * For assembly files: the sweeps around a path's inner loops. A path defines PATH_enter,
 * PATH_rewind and PATH_leave, and PATH_rows, which takes AT to END or jumps to label 2 at a
 * difference.
 */
#pragma once

#include "loops/block.h"
#include "loops/stream_job.h"

/* clang-format off */
#define JOB TWINS

#ifdef __x86_64__
#define AT %rsi
#define END %rdi
#else
#define AT %esi
#define END %edi
#endif

.macro SWEEPS name, path, mode
    BLOCK_ENTER \name
    push JOB
    \path\()_enter
1:  mov JOB_FROM(JOB), AT
    mov JOB_TO(JOB), END
    \path\()_rows \name, \mode
    mov (STACK), JOB
    \path\()_rewind
    decl JOB_LEFT(JOB)
    incl JOB_DONE(JOB)
    mov JOB_DONE(JOB), %eax
    cmp JOB_SWEEPS(JOB), %eax
    jb 1b
2:  pop JOB
    mov AT, JOB_STOP(JOB)
    \path\()_leave
    BLOCK_RETURN \name
.endm

.macro PATH path
    .irp mode, fill, check, rewrite
    SWEEPS stream_\path\()_\mode, \path, \mode
    .endr
.endm
                                                              /* clang-format on */
