/* One stub for each vector. All leave the vector and an error code on the stack. */
#include "x86/registers.h"

    .section .text.landmarks, "ax"
    .globl trap_entry
trap_entry:
    jmp trap_save

    .text
    .balign TRAP_STUB_BYTES
    .globl trap_stubs
trap_stubs:
    .set vector, 0
.rept 256
    .balign TRAP_STUB_BYTES
    .if vector >= VECTOR_FIRST_INTERRUPT
        push $0
        push $vector
        jmp trap_save
    .else
        .if (VECTORS_WITH_ERROR_CODE >> vector) & 1 == 0
            push $0
        .endif
        push $vector
        jmp trap_entry
    .endif
    .set vector, vector + 1
.endr
