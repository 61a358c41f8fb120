/*
 * Loads the x87 adder, multiplier and divider with whole numbers whose products fill the 64-bit
 * mantissa. Nothing is ever rounded, so an error either stays in a sum or raises the inexact flag.
 */
#include "loops/block.h"

/* The six exception flags and stack fault. Intel SDM volume 1, "x87 FPU Status Register". */
#define STATUS_FLAGS 0x7f

/* Places on the stack. A twin's words are x, y, sum, step and flags. */
#define X 0
#define Y 1
#define SUM 2
#define PER_TWIN 3
#define STEP 6

/* An instruction on a computed place. While a number is pushed, what stood at n is at n + 1. */
.macro AT instruction, place, operands_before
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    .if \n == \place
    WORK \instruction \operands_before %st(\n)
    .endif
    .endr
.endm

.macro MULTIPLY twin, left, right
    AT fld, (\twin + \left)
    AT fmul, (\twin + \right + 1)
.endm

.macro POP_INTO operation, place
    AT \operation, (\place + 1), "%st,"
.endm

.macro ADVANCE place
    AT fld, STEP
    POP_INTO faddp, \place
.endm

BLOCK_ENTER x87
    fninit
    fildq TWIN_A + 8 * PER_TWIN(TWINS)
    .irp twin, TWIN_B, TWIN_A
    .irp place, SUM, Y, X
    fildq \twin + 8 * \place(TWINS)
    .endr
    .endr
ROUND_BEGIN x87, 256
    .rept 8
    .irp twin, 0, PER_TWIN
    MULTIPLY \twin, X, Y
    POP_INTO faddp, (\twin + SUM)
    ADVANCE (\twin + X)
    MULTIPLY \twin, X, Y
    POP_INTO fsubrp, (\twin + SUM) /* in this syntax: the sum less the product */
    ADVANCE (\twin + Y)
    .endr
    .endr
    .irp twin, 0, PER_TWIN
    MULTIPLY \twin, X, Y
    AT fdiv, (\twin + X + 1)
    POP_INTO faddp, (\twin + SUM)
    MULTIPLY \twin, X, X
    WORK fsqrt
    POP_INTO faddp, (\twin + SUM)
    .endr
ROUND_END x87
    .irp twin, TWIN_A, TWIN_B
    .irp place, X, Y, SUM
    fistpq \twin + 8 * \place(TWINS)
    .endr
    .endr
    /* Twin A reports the shared step and the flags. Twin B keeps what they should be. */
    fistpq TWIN_A + 8 * PER_TWIN(TWINS)
    fnstsw %ax
    and $STATUS_FLAGS, %eax
    mov %eax, TWIN_A + 8 * (PER_TWIN + 1)(TWINS)
BLOCK_LEAVE x87
BLOCK_LAYOUT x87, PER_TWIN, 0, 2
