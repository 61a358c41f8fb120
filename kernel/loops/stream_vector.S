/*
 * The vector inner loops of l1d, l2, l3, ram and retention. They load the load and store ports,
 * and whichever cache holds the buffer.
 *
 * A group is two rows of a few vectors. Its differences from the expected lanes stay in registers
 * until one test of them all, so a bad word keeps its address and the value that was read. The
 * lanes that one group expects are stored over the group before it. So a bad word is still in
 * place, no store waits for a test, and the next pattern is free: three operations a vector in all.
 *
 * Beyond L2 such late stores cost a tenth of the speed, and arithmetic is free. There the `far`
 * loop stores the same values into each group straight after its test.
 */
#include "loops/stream_frame.h"

/* Vector registers: a row of lanes, then a group of differences, then these. */
#ifdef __x86_64__
#define ZEROES .Lzeroes(%rip)
#define ANY 12
#define STEP 13
#define SECOND_STEP(v) %v##14
#else
#define ZEROES .Lzeroes
#define ANY 6
#define STEP 7
#define SECOND_STEP(v) JOB_SECOND_STEP(JOB)
#endif

    .section .rodata
    .p2align 4
.Lzeroes:
    .zero 16

/* `operation lane, place, difference` for each vector of a group's first or second row. */
.macro EACH operation, row=0, more:vararg
#if ROW_VECTORS == 4
    .if \row == 0
    \operation 0, 0, 4, \more; \operation 1, 1, 5, \more
    \operation 2, 2, 6, \more; \operation 3, 3, 7, \more
    .else
    \operation 0, 4, 8, \more; \operation 1, 5, 9, \more
    \operation 2, 6, 10, \more; \operation 3, 7, 11, \more
    .endif
#else
    .if \row == 0
    \operation 0, 0, 2, \more; \operation 1, 1, 3, \more
    .else
    \operation 0, 2, 4, \more; \operation 1, 3, 5, \more
    .endif
#endif
.endm

/* What each instruction set spells its own way. */

.macro sse2_spread from, to
    movd \from, \to
    pshufd $0, \to, \to
.endm

.macro sse2_xor memory, lanes, difference
    movdqa \memory, \difference
    pxor \lanes, \difference
.endm

.macro sse2_add step, lanes
    paddd \step, \lanes
.endm

.macro WIDE path, xor
    .macro \path\()_spread from, to
    vpbroadcastd \from, \to
    .endm

    .macro \path\()_xor memory, lanes, difference
    \xor \memory, \lanes, \difference
    .endm

    .macro \path\()_add step, lanes
    vpaddd \step, \lanes, \lanes
    .endm
.endm

WIDE avx2, vpxor
WIDE avx512, vpxord

.macro sse2_test any=ANY
    movdqa %xmm4, %xmm\any
#if ROW_VECTORS == 4
    .irp difference, 5, 6, 7, 8, 9, 10, 11
#else
    .irp difference, 2, 3, 5
#endif
    por %xmm\difference, %xmm\any
    .endr
    pcmpeqb ZEROES, %xmm\any
    pmovmskb %xmm\any, %eax
    cmp $0xffff, %eax
.endm

.macro avx2_test any=ANY
    vpor %ymm4, %ymm5, %ymm\any
#if ROW_VECTORS == 4
    .irp difference, 6, 7, 8, 9, 10, 11
#else
    .irp difference, 2, 3
#endif
    vpor %ymm\difference, %ymm\any, %ymm\any
    .endr
    vptest %ymm\any, %ymm\any
.endm

#define OR_OF_THREE 0xfe

.macro avx512_test any=ANY
    vpord %zmm4, %zmm5, %zmm\any
#if ROW_VECTORS == 4
    vpternlogd $(OR_OF_THREE), %zmm6, %zmm7, %zmm\any
    vpternlogd $(OR_OF_THREE), %zmm8, %zmm9, %zmm\any
    vpternlogd $(OR_OF_THREE), %zmm10, %zmm11, %zmm\any
#else
    vpternlogd $(OR_OF_THREE), %zmm2, %zmm3, %zmm\any
#endif
    vptestmd %zmm\any, %zmm\any, %k1
    kortestw %k1, %k1
.endm

.macro VECTOR_PATH path, v, bytes, move, second_step, step=STEP
    .macro \path\()_load lane, place, difference, unused
    \move JOB_LANES + \bytes * \lane(JOB), %\v\lane
    .endm

    .macro \path\()_save lane, place, difference, unused
    \move %\v\lane, JOB_LANES + \bytes * \lane(JOB)
    .endm

    .macro \path\()_save_difference lane, place, difference, unused
    \move %\v\difference, JOB_DIFFERENCES + \bytes * \place(JOB)
    .endm

    /* One vector: compares it or not, stores so many groups back or not, and takes a step. */
    .macro \path\()_vector lane, place, difference, compares, back
    .if \compares
    \path\()_xor \bytes*\place(AT), %\v\lane, %\v\difference
    .endif
    .ifnb \back
    \move %\v\lane, \bytes * (\place - \back * 2 * ROW_VECTORS)(AT)
    .endif
    .if \place < ROW_VECTORS
    \path\()_add %\v\step, %\v\lane
    .else
    \path\()_add \second_step, %\v\lane
    .endif
    .endm

    .macro \path\()_group compares, back
    EACH \path\()_vector, 0, \compares, \back
    EACH \path\()_vector, 1, \compares, \back
    .if \compares
    \path\()_test
    jnz 2f
    .endif
    .endm

    .macro \path\()_store_first_row lane, place, spare, unused
    \move %\v\lane, \bytes * \place(AT)
    .endm

    .macro \path\()_store_second_row lane, place, spare, unused
    \move %\v\lane, %\v\spare
    \path\()_add %\v\step, %\v\spare
    \move %\v\spare, \bytes * \place(AT)
    .endm

    .macro \path\()_rows name, mode
    \path\()_spread JOB_FIRST_STEP(JOB), %\v\step
    .ifc \mode, rewrite
    \path\()_group 1
    add $2 * ROW_VECTORS * \bytes, AT
    cmp END, AT
    jae 4f
    .endif

    .p2align 6
    LOOP_BEGIN \name
3:  .ifc \mode, fill; \path\()_group 0, 0; .endif
    .ifc \mode, check; \path\()_group 1; .endif
    .ifc \mode, rewrite; \path\()_group 1, 1; .endif
    .ifc \mode, far
    \path\()_group 1
    EACH \path\()_store_first_row, 0
    EACH \path\()_store_second_row, 1
    .endif
    add $2 * ROW_VECTORS * \bytes, AT
    cmp END, AT
    jb 3b
    LOOP_END \name

4:  .ifc \mode, rewrite; \path\()_group 0, 1; .endif
    .ifc \mode, far; \path\()_group 0; .endif
    .endm

    .macro \path\()_enter
    EACH \path\()_load
#ifdef __x86_64__
    \move JOB_SECOND_STEP(JOB), \second_step
#endif
    .endm

    .macro \path\()_rewind
    \path\()_spread JOB_REWIND(JOB), %\v\step
    EACH \path\()_vector, 0, 0
    .endm

    .macro \path\()_differs
    EACH \path\()_save_difference, 0
    EACH \path\()_save_difference, 1
    .endm

    .macro \path\()_leave
    EACH \path\()_save
    .if \bytes > 16
    vzeroupper
    .endif
    .endm

    PATH \path
.endm

VECTOR_PATH sse2, xmm, 16, movdqa, SECOND_STEP(xmm)
VECTOR_PATH avx2, ymm, 32, vmovdqa, SECOND_STEP(ymm)
VECTOR_PATH avx512, zmm, 64, vmovdqa32, SECOND_STEP(zmm)

SWEEPS stream_avx2_far, avx2, far
SWEEPS stream_avx512_far, avx512, far
