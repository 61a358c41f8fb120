/* Builds a struct trap_frame, and returns through one. */
#include "x86/registers.h"

/* The harness and the loops share data segments, which a damaged loop may have reloaded. */
.macro load_data_segments
    mov $SELECTOR_LOOP_DATA, %eax
    mov %eax, %ds
    mov %eax, %es
.endm

    .text
    .globl trap_save, trap_resume
trap_save:
    .irp register, edi, esi, ebp, esp, ebx, edx, ecx, eax
    push %\register
    .endr
    mov %cr3, %eax
    push %eax
    mov $kernel_page_root, %eax
    mov %eax, %cr3
    load_data_segments
    cld
    mov %esp, %ebx
    and $-16, %esp
    sub $12, %esp
    push %ebx
    call trap_handle
    jmp 1f
trap_resume:
    mov 4(%esp), %ebx
    load_data_segments
1:  mov %ebx, %esp
    pop %eax
    mov %eax, %cr3
    /* EBP is popped twice, the first time from the slot of ESP. */
    .irp register, eax, ecx, edx, ebx, ebp, ebp, esi, edi
    pop %\register
    .endr
    add $8, %esp
    iret
