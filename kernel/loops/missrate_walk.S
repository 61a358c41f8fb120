/*
 * The inner loop of missrate's data side. Expected values come from a chain of multiplies that no
 * load feeds. The chain takes longer over a line than L2 takes to deliver one, so it sets the pace,
 * hit or miss. A line is read from its end, since reading upward would prefetch the next.
 */
#include "loops/block.h"
#include "loops/missrate.h"

#define WALK TWINS

#ifdef __x86_64__
#define AT %rsi
#define LINE %rdi
#else
#define AT %esi
#define LINE %edi
#endif

.macro WALKER name, rewrites
    BLOCK_ENTER \name
    push WALK
    mov WALK_LINE(WALK), LINE
    mov WALK_AT(WALK), AT
    mov WALK_CHAIN(WALK), %ecx
    jmp 2f

    .p2align 6
    LOOP_BEGIN \name
1:  movzwl (LINE), %eax
    mull WALK_LINE_BYTES(WALK)
    lea (%eax, %edx), %esi /* EDX is zero, unless it holds a flip that the product would lose */
    add WALK_LAST_WORD(WALK), %esi
    add WALK_BUFFER(WALK), AT
2:  mov (AT), %eax
    mov 4(AT), %edx
    imul $CHAIN_MULTIPLIER, %ecx, %ebp
    add $CHAIN_INCREMENT, %ebp
    imul $CHAIN_MULTIPLIER, %ebp, %ecx
    add $CHAIN_INCREMENT, %ecx
    xor %ebp, %eax
    xor %ecx, %edx
    cmp WALK_MASK(WALK), %eax
    jne 3f
    cmp WALK_MASK(WALK), %edx
    jne 3f
    .if \rewrites
    xor %ebp, %eax
    xor %ecx, %edx
    not %eax
    not %edx
    mov %eax, (AT)
    mov %edx, 4(AT)
    .endif
    test %esi, WALK_LAST_WORD(WALK)
    lea -8(AT), AT
    jnz 2b
    add $2, LINE
    cmp WALK_END(WALK), LINE
    jb 1b
    LOOP_END \name
    xor %eax, %eax
    xor %edx, %edx
    xor %esi, %esi

3:  pop WALK
    mov %ecx, WALK_CHAIN(WALK)
    mov %eax, WALK_READ(WALK)
    mov %edx, WALK_READ + 4(WALK)
    mov LINE, WALK_LINE(WALK)
    mov AT, WALK_AT(WALK)
    BLOCK_RETURN \name
.endm

WALKER missrate_check, 0
WALKER missrate_rewrite, 1
