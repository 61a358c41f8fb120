/*
 * For assembly files: the frame of a block, as twins.h calls it.
 *
 *     BLOCK_ENTER name; load from TWINS; ROUND_BEGIN name; work; ROUND_END name;
 *     store to TWINS; BLOCK_LEAVE name; BLOCK_LAYOUT name
 *
 * A register of one twin and its fellow in the other have complementary numbers, so that no single
 * flipped bit of code makes a twin read the other's equal value.
 */
#pragma once

#include "loops/marks.h"

/* clang-format off */
#ifdef __x86_64__
#define WORD_BYTES 8
#define STACK %rsp
#define RESULT %rax
#define COUNTER %r11
#define COUNTER_LOW %r11w
#define CALLEE_SAVED %rbx, %rbp, %r12, %r13, %r14, %r15
#define CALLEE_SAVED_REVERSED %r15, %r14, %r13, %r12, %rbp, %rbx
#define ARGUMENT %rdi
#else
#define WORD_BYTES 4
#define STACK %esp
#define RESULT %eax
#define COUNTER %ebx
#define COUNTER_LOW %bx
#define CALLEE_SAVED %ebx, %ebp, %esi, %edi
#define CALLEE_SAVED_REVERSED %edi, %esi, %ebp, %ebx
#define ARGUMENT 20(%esp)
#endif

/* Outside the rounds the counter's register points to `struct twins`. */
#define TWINS COUNTER
#define TWIN_A 0
#define TWIN_B 512

.macro BLOCK_ENTER name
    .text
    .globl \name\()_run
    .type \name\()_run, @function
    .p2align 6
\name\()_run:
    .irp register, CALLEE_SAVED
    push \register
    .endr
    mov ARGUMENT, TWINS
    xor %ebp, %ebp /* one flip makes FLD into LEAVE; RET, which would skip the caller's checks */
.endm

.macro ROUND_BEGIN name, rounds
    push TWINS
    mov $\rounds, COUNTER
    .set .Lrounds, \rounds
    .set .Loperations, 0
    .p2align 6
    LOOP_BEGIN \name
.Lround_\name:
.endm

/*
 * The counter's low half counts down and its high half up, so one register both ends the loop and
 * tells how many rounds really ran. No flip of it can cost more than 65,536 rounds.
 */
.macro ROUND_END name
    add $0xffff, COUNTER
    test COUNTER_LOW, COUNTER_LOW
    jnz .Lround_\name
    LOOP_END \name
    push COUNTER
    mov WORD_BYTES(STACK), TWINS
.endm

.macro BLOCK_LEAVE name
    pop RESULT
    pop TWINS
    BLOCK_RETURN \name
.endm

.macro BLOCK_RETURN name
    .irp register, CALLEE_SAVED_REVERSED
    pop \register
    .endr
    ret
    .size \name\()_run, . - \name\()_run
.endm

/* `struct twin_layout` of the block above. */
.macro BLOCK_LAYOUT name, chain_words, sum_words=0, other_words=0
    .section .rodata
    .globl \name\()_layout
    .p2align 2
\name\()_layout:
    .long .Lrounds, .Loperations, \chain_words, \sum_words, \other_words
.endm

.macro LOAD move, slot_bytes, twin, registers:vararg
    .set .Lslot, \twin
    .irp register, \registers
    \move .Lslot(TWINS), \register
    .set .Lslot, .Lslot + \slot_bytes
    .endr
.endm

.macro STORE move, slot_bytes, twin, registers:vararg
    .set .Lslot, \twin
    .irp register, \registers
    \move \register, .Lslot(TWINS)
    .set .Lslot, .Lslot + \slot_bytes
    .endr
.endm

/* An instruction that counts as work. */
.macro WORK instruction:vararg
    \instruction
    .set .Loperations, .Loperations + 1
.endm

/*
 * `step next, this` for each register and the one after it, round the ring. If a step is one-to-one
 * in `this`, so is the whole, and no error can die out. All steps but the last are independent.
 */
.macro RING step, first, rest:vararg
    RING_FROM "\step", \first, \first, \rest
.endm

.macro RING_FROM step, first, this, next, rest:vararg
    .ifb \next
    \step \first, \this
    .else
    \step \next, \this
    RING_FROM "\step", \first, \next, \rest
    .endif
.endm
/* clang-format on */
