#include "loops/block.h"

/* Moves to the stack in `arena`, which ends after one page of order and four of its own. */
    .text
    .globl _start
_start:
    mov $arena + 5 * 4096, STACK
    call subject_main

/* Twins like any others, but they double their chains, which pushes every error out at the top. */
BLOCK_ENTER leaky
    LOAD mov, 8, TWIN_A, %eax
    LOAD mov, 8, TWIN_B, %edi
ROUND_BEGIN leaky, 256
    .irp chain, %eax, %edi
    WORK add \chain, \chain
    WORK inc \chain
    .endr
ROUND_END leaky
    STORE mov, 8, TWIN_A, %eax
    STORE mov, 8, TWIN_B, %edi
BLOCK_LEAVE leaky
BLOCK_LAYOUT leaky, 1
