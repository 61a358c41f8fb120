/* loop_spin(ticks): between its first and last instruction it touches no memory at all. */
#include "loops/marks.h"

    .text
    .globl loop_spin
    .type loop_spin, @function
    .p2align 6
loop_spin:
#ifdef __x86_64__
    mov %rdi, %rsi
    shr $32, %rsi
#else
    push %esi
    push %edi
    mov 12(%esp), %edi
    mov 16(%esp), %esi
#endif
    rdtsc
    add %eax, %edi
    adc %edx, %esi
    LOOP_BEGIN spin
1:  pause /* a NOP before the Pentium 4 */
    rdtsc
    sub %edi, %eax
    sbb %esi, %edx
    js 1b
    LOOP_END spin
#ifndef __x86_64__
    pop %edi
    pop %esi
#endif
    ret
    .size loop_spin, . - loop_spin
