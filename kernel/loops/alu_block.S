/*
 * Loads the integer adders and logic, and nothing else. A wrong bit stays in its twin to the end,
 * and spreads upwards only.
 */
#include "loops/block.h"

#ifdef __x86_64__
#define LANES 7
#define CHAINS_A %rax, %rcx, %rdx, %rbx, %rbp, %rsi, %rdi
#define CHAINS_B %r15, %r14, %r13, %r12, %r10, %r9, %r8
#else
#define LANES 3
#define CHAINS_A %eax, %ecx, %edx
#define CHAINS_B %edi, %esi, %ebp
#endif

BLOCK_ENTER alu
    LOAD mov, 8, TWIN_A, CHAINS_A
    LOAD mov, 8, TWIN_B, CHAINS_B
ROUND_BEGIN alu, 512
    .rept 42 / LANES
    .irp operation, sub, add, xor /* ADD after XOR would do the same if a flip made it ADC */
    RING "WORK \operation", CHAINS_A
    RING "WORK \operation", CHAINS_B
    .endr
    .endr
ROUND_END alu
    STORE mov, 8, TWIN_A, CHAINS_A
    STORE mov, 8, TWIN_B, CHAINS_B
BLOCK_LEAVE alu
BLOCK_LAYOUT alu, LANES
