/*
 * For assembly files: the sweeps around a path's inner loops. PATH_rows takes AT to END, or jumps
 * to label 2 at a difference. A path also defines PATH_enter, PATH_rewind, PATH_differs and
 * PATH_leave. If a pointer has changed, the sweep is not counted, which the caller sees.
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
    cmp (STACK), JOB
    jne 9f
    cmp JOB_TO(JOB), END
    jne 9f
    cmp END, AT
    jne 9f
    \path\()_rewind
    decl JOB_LEFT(JOB)
    incl JOB_DONE(JOB)
    mov JOB_DONE(JOB), %eax
    cmp JOB_SWEEPS(JOB), %eax
    jb 1b
    jmp 9f
2:  mov (STACK), JOB
    \path\()_differs
9:  pop JOB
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
