/*
 * Each of these instructions occurs here and nowhere else after start-up. The caller sets the
 * registers, and finds the carry flag set if the instruction trapped.
 */
    .section .text.landmarks, "ax"

    .globl access_points_start
access_points_start:
.irp instruction, rdmsr, wrmsr, rdpmc, cpuid
    .globl access_\instruction
access_\instruction:
    \instruction
    clc
    ret
.endr

/* The trap handler goes on here after a #GP or #UD above. */
    .globl access_trapped
access_trapped:
    stc
    ret
