/*
 * The inner loop of coherence, on a line that this core holds. Each word's high half is checked and
 * replaced by one locked instruction, its low half by a plain load and a plain store.
 */
#include "loops/block.h"
#include "loops/coherence_line.h"

#define RENEWAL TWINS
#define OLD %edx
#define OLD_STEP %ebp
#define NEW %ecx
#define NEW_STEP %ebx /* in 32-bit mode this is RENEWAL too, so it is loaded last */

#ifdef __x86_64__
#define AT %rsi
#define END %rdi
#else
#define AT %esi
#define END %edi
#endif

BLOCK_ENTER coherence
    push RENEWAL
    mov RENEWAL_AT(RENEWAL), AT
    mov RENEWAL_END(RENEWAL), END
    mov RENEWAL_OLD(RENEWAL), OLD
    mov RENEWAL_OLD_STEP(RENEWAL), OLD_STEP
    mov RENEWAL_NEW(RENEWAL), NEW
    mov RENEWAL_NEW_STEP(RENEWAL), NEW_STEP

    LOOP_BEGIN coherence
1:  mov (AT), %eax
    cmp OLD, %eax
    jne 2f
    add OLD_STEP, OLD
    add NEW_STEP, NEW
    mov OLD, %eax
    lock cmpxchg NEW, 4(AT)
    jne 2f
    mov NEW, %eax
    sub NEW_STEP, %eax
    mov %eax, (AT)
    add OLD_STEP, OLD
    add NEW_STEP, NEW
    add $8, AT
    cmp END, AT
    jb 1b
    LOOP_END coherence
    xor %eax, %eax

2:  pop RENEWAL
    mov OLD, RENEWAL_OLD(RENEWAL)
    mov NEW, RENEWAL_NEW(RENEWAL)
    mov %eax, RENEWAL_READ(RENEWAL)
    mov AT, RENEWAL_AT(RENEWAL)
    mov END, RENEWAL_END(RENEWAL)
    BLOCK_RETURN coherence
