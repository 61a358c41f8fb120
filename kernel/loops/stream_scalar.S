/*
 * The inner loops of stream_vector.S for CPUs without SSE2. A group is one 8-byte word: ECX and EDX
 * expect its halves, EAX and EBX read them, and EBP is the step.
 */
#include "loops/stream_frame.h"

.macro scalar_enter
    mov JOB_LANES(JOB), %ecx
    mov JOB_LANES + 4(JOB), %edx
    mov JOB_FIRST_STEP(JOB), %ebp
    add JOB_SECOND_STEP(JOB), %ebp
.endm

.macro scalar_rewind
    add JOB_REWIND(JOB), %ecx
    add JOB_REWIND(JOB), %edx
.endm

.macro scalar_differs
    mov %eax, JOB_DIFFERENCES(JOB)
    mov %ebp, JOB_DIFFERENCES + 4(JOB)
.endm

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
    add %ebp, %ecx
    add %ebp, %edx
    mov %ebx, %ebp /* EBX is about to be the job's again */
    jmp 2f

    /* After a bad word, single words lead up to the next four. */
3:  scalar_word \mode, 0, 10b
    add $8, AT
    cmp END, AT
    jae 6f
4:  test $31, AT
    jnz 3b

    .p2align 6
    LOOP_BEGIN \name
5:  scalar_word \mode, 0, 10b
    scalar_word \mode, 8, 11b
    scalar_word \mode, 16, 12b
    scalar_word \mode, 24, 13b
    add $32, AT
    cmp END, AT
    jb 5b
    LOOP_END \name
6:  mov (STACK), JOB
    .ifc \mode, rewrite
    add %ebp, %ecx
    add %ebp, %edx
    .endif
.endm

PATH scalar
