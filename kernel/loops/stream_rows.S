/*
 * The inner loops of l1d, l2, l3, ram and retention. They load the load and store ports, and
 * whichever cache holds the buffer.
 *
 * A row is a few vectors. Its differences from the expected lanes stay in registers, and are tested
 * before anything is stored, so a bad word keeps its address and the value that was read, and is
 * still in place. A row is rewritten with the lanes that the next row expects, which costs no
 * operation of its own: three for each vector in all.
 */
#include "loops/block.h"
#include "loops/stream_job.h"

#define JOB TWINS

#ifdef __x86_64__
#define AT %rsi
#define END %rdi
#define LANES 0, 1, 2, 3
#define ANY 8
#define STEP 9
#define SPARE 10
#else
#define AT %esi
#define END %edi
#define LANES 0, 1
#define ANY 4
#define STEP 5
#define SPARE 6
#endif

/* `operation lane, difference` with the register numbers of each vector in a row. */
.macro EACH operation:vararg
    \operation 0, ROW_VECTORS
#if ROW_VECTORS == 4
    \operation 1, 5
    \operation 2, 6
    \operation 3, 7
#else
    \operation 1, 3
#endif
.endm

/* SSE2 */

.macro sse2_load lane, difference
    movdqa JOB_LANES + 16 * \lane(JOB), %xmm\lane
.endm

.macro sse2_save lane, difference
    movdqa %xmm\lane, JOB_LANES + 16 * \lane(JOB)
    movdqa %xmm\difference, JOB_DIFFERENCES + 16 * \lane(JOB)
.endm

.macro sse2_set_step field, step=STEP, zero=SPARE
    movd \field(JOB), %xmm\step
    pshufd $0, %xmm\step, %xmm\step
    pxor %xmm\zero, %xmm\zero
.endm

.macro sse2_compare lane, difference
    movdqa 16 * \lane(AT), %xmm\difference
    pxor %xmm\lane, %xmm\difference
.endm

.macro sse2_test any=ANY, zero=SPARE
#if ROW_VECTORS == 4
    movdqa %xmm4, %xmm\any
    por %xmm5, %xmm\any
    por %xmm6, %xmm\any
    por %xmm7, %xmm\any
#else
    movdqa %xmm2, %xmm\any
    por %xmm3, %xmm\any
#endif
    pcmpeqb %xmm\zero, %xmm\any
    pmovmskb %xmm\any, %eax
    cmp $0xffff, %eax
.endm

.macro sse2_advance lane, difference, step=STEP
    paddd %xmm\step, %xmm\lane
.endm

.macro sse2_store lane, difference
    movdqa %xmm\lane, 16 * \lane(AT)
.endm

/* AVX2 and AVX-512 differ in little but the names. */

.macro WIDE path, v, bytes, move, xor
    .macro \path\()_load lane, difference
    \move JOB_LANES + \bytes * \lane(JOB), %\v\lane
    .endm

    .macro \path\()_save lane, difference
    \move %\v\lane, JOB_LANES + \bytes * \lane(JOB)
    \move %\v\difference, JOB_DIFFERENCES + \bytes * \lane(JOB)
    .endm

    .macro \path\()_set_step field, step=STEP
    vpbroadcastd \field(JOB), %\v\step
    .endm

    .macro \path\()_compare lane, difference
    \xor \bytes * \lane(AT), %\v\lane, %\v\difference
    .endm

    .macro \path\()_advance lane, difference, step=STEP
    vpaddd %\v\step, %\v\lane, %\v\lane
    .endm

    .macro \path\()_store lane, difference
    \move %\v\lane, \bytes * \lane(AT)
    .endm
.endm

WIDE avx2, ymm, 32, vmovdqa, vpxor
WIDE avx512, zmm, 64, vmovdqa32, vpxord

.macro avx2_test any=ANY, spare=SPARE
#if ROW_VECTORS == 4
    vpor %ymm4, %ymm5, %ymm\any
    vpor %ymm6, %ymm7, %ymm\spare
    vpor %ymm\spare, %ymm\any, %ymm\any
#else
    vpor %ymm2, %ymm3, %ymm\any
#endif
    vptest %ymm\any, %ymm\any
.endm

.macro avx512_test any=ANY
#if ROW_VECTORS == 4
    vpord %zmm4, %zmm5, %zmm\any
    vpternlogd $0xfe, %zmm6, %zmm7, %zmm\any /* the OR of all three */
#else
    vpord %zmm2, %zmm3, %zmm\any
#endif
    vptestmd %zmm\any, %zmm\any, %k1
    kortestw %k1, %k1
.endm

/* The frame of every path. `rows` goes from AT to END, or jumps to its label 2 at a difference. */

.macro SWEEPS name, path, mode
    BLOCK_ENTER \name
    push JOB
    \path\()_enter
1:  mov JOB_FROM(JOB), AT
    mov JOB_TO(JOB), END
    \path\()_set_step JOB_STEP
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

.macro VECTOR_PATH path, vector_bytes
    .macro \path\()_enter
    EACH \path\()_load
    .endm

    .macro \path\()_rewind
    \path\()_set_step JOB_REWIND
    EACH \path\()_advance
    .endm

    .macro \path\()_leave
    EACH \path\()_save
    .if \vector_bytes > 16
    vzeroupper
    .endif
    .endm

    .macro \path\()_rows name, mode
    .p2align 6
    LOOP_BEGIN \name
3:
    .ifc \mode, fill
    EACH \path\()_store
    .else
    EACH \path\()_compare
    \path\()_test
    jnz 2f
    .endif
    EACH \path\()_advance
    .ifc \mode, rewrite
    EACH \path\()_store
    .endif
    add $ROW_VECTORS * \vector_bytes, AT
    cmp END, AT
    jb 3b
    LOOP_END \name
    .endm

    PATH \path
.endm

VECTOR_PATH sse2, 16
VECTOR_PATH avx2, 32
VECTOR_PATH avx512, 64

/*
 * Pentium Pro instructions only. A row is one 8-byte word: ECX and EDX expect its halves, EAX and
 * EBX read them, and EBP is the step.
 */

.macro scalar_enter
    mov JOB_LANES(JOB), %ecx
    mov JOB_LANES + 4(JOB), %edx
.endm

.macro scalar_set_step field
    mov \field(JOB), %ebp
.endm

.macro scalar_rewind
    add JOB_REWIND(JOB), %ecx
    add JOB_REWIND(JOB), %edx
.endm

/* The differences are already saved if there were any. */
.macro scalar_leave
    mov %ecx, JOB_LANES(JOB)
    mov %edx, JOB_LANES + 4(JOB)
.endm

.macro scalar_word mode, offset, differs
    .ifc \mode, fill
    mov %ecx, \offset(AT)
    mov %edx, \offset + 4(AT)
    .else
    mov \offset(AT), %eax
    mov \offset + 4(AT), %ebx
    cmp %ecx, %eax
    jne \differs
    cmp %edx, %ebx
    jne \differs
    .endif
    add %ebp, %ecx
    add %ebp, %edx
    .ifc \mode, rewrite
    mov %ecx, \offset(AT)
    mov %edx, \offset + 4(AT)
    .endif
.endm

.macro scalar_rows name, mode
    jmp 4f

    /* Entered at the word that differs, this moves AT up to it. */
13: add $8, AT
12: add $8, AT
11: add $8, AT
10: xor %ecx, %eax
    xor %edx, %ebx
    mov (STACK), END
    mov %eax, JOB_DIFFERENCES(END)
    mov %ebx, JOB_DIFFERENCES + 4(END)
    jmp 2f

    /* After a bad word, single words lead up to the next whole group. */
3:  scalar_word \mode, 0, 10b
    add $8, AT
    cmp END, AT
    jae 6f
4:  test $31, AT
    jnz 3b

    .p2align 4
    LOOP_BEGIN \name
5:  scalar_word \mode, 0, 10b
    scalar_word \mode, 8, 11b
    scalar_word \mode, 16, 12b
    scalar_word \mode, 24, 13b
    add $32, AT
    cmp END, AT
    jb 5b
    LOOP_END \name
6:
.endm

PATH scalar
