/*
 * Loads the store path as a decompressor does: a table look-up, literals stored from CL and CH,
 * and a match copied from recent output. Every store is read back into a sum, by a load that can
 * be forwarded or by one that spans several stores. It runs on one twin; store.c calls it twice.
 */
#include "loops/block.h"

#ifdef __x86_64__
#define BASE %rsi
#define INDEX %rdx
#else
#define BASE %esi
#define INDEX %edx
#endif
#define STATE %eax, %edi, %ebp /* the bit buffer and two sums */
#define STIR 0x2c1b3c6d /* any odd number */

/* Byte offsets. A look-up or a match reads four bytes at any of 256 places. */
#define SYMBOLS 16
#define TABLE 0
#define OUTPUT 264
#define SAVED_STATE (OUTPUT + 8 * SYMBOLS)
#define WINDOW (SAVED_STATE - 260)
#define BASE_DRIFT (SAVED_STATE + 24)

.macro SYMBOL out
    WORK movzbl %al, %edx
    WORK mov TABLE(BASE, INDEX), %ecx
    WORK sub %edx, %edi
    WORK add %ecx, %eax
    WORK ror %cl, %eax
    WORK mov %ch, \out(BASE)
    WORK mov %cl, \out+1(BASE)
    WORK bswap %ecx
    WORK mov %ch, \out+2(BASE)
    WORK mov %cl, \out+3(BASE)
    WORK xor %ecx, %ebp
    WORK movzbl \out+2(BASE), %ecx
    WORK sub %ecx, %ebp
    WORK sub \out(BASE), %edi

    WORK movzbl %ah, %edx
    WORK mov WINDOW(BASE, INDEX), %ecx
    WORK mov %ecx, \out+4(BASE)
    WORK sub %edx, %edi
    WORK xor \out+4(BASE), %ebp

    /* A wrong byte can be read twice. Stirring the sums keeps the two from cancelling. */
    .irp sum, %edi, %ebp
    WORK imul $STIR, \sum
    WORK rol $13, \sum
    .endr
.endm

BLOCK_ENTER store
    mov TWINS, BASE
    LOAD mov, 8, SAVED_STATE, STATE
ROUND_BEGIN store, 128
    .set .Lout, OUTPUT
    .rept SYMBOLS
    SYMBOL .Lout
    .set .Lout, .Lout + 8
    .endr
ROUND_END store
    STORE mov, 8, SAVED_STATE, STATE
    sub TWINS, BASE
    mov BASE, BASE_DRIFT(TWINS)
BLOCK_LEAVE store
.set .Loperations, 2 * .Loperations
BLOCK_LAYOUT store, 0, 0, (BASE_DRIFT / 8 + 1)
