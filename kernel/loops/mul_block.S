/*
 * Loads the integer multipliers. Every operand is odd, so a product keeps the lowest wrong bit of
 * either factor. With registers to spare, x86-64 also sums the high halves of widening products.
 */
#include "loops/block.h"

#ifdef __x86_64__
#define LANES 5
#define SUMS 1
#define CHAINS_A %rcx, %rbx, %rbp, %rsi, %rdi
#define CHAINS_B %r14, %r12, %r10, %r9, %r8
#define ALL_A CHAINS_A, %r15
#define ALL_B CHAINS_B, %r13
#else
#define LANES 3
#define SUMS 0
#define CHAINS_A %eax, %ecx, %edx
#define CHAINS_B %edi, %esi, %ebp
#define ALL_A CHAINS_A
#define ALL_B CHAINS_B
#endif

.macro WIDENING sum, factor, chain
    WORK mov \chain, %rax
    WORK mul \factor
    WORK mov %rax, \chain
    WORK add %rdx, \sum
.endm

BLOCK_ENTER mul
    LOAD mov, 8, TWIN_A, ALL_A
    LOAD mov, 8, TWIN_B, ALL_B
ROUND_BEGIN mul, 384
    .rept 60 / LANES
    RING "WORK imul", CHAINS_A
    RING "WORK imul", CHAINS_B
    .endr
#if SUMS
    RING "WIDENING %r15,", CHAINS_A
    RING "WIDENING %r13,", CHAINS_B
#endif
ROUND_END mul
    STORE mov, 8, TWIN_A, ALL_A
    STORE mov, 8, TWIN_B, ALL_B
BLOCK_LEAVE mul
BLOCK_LAYOUT mul, LANES, SUMS
