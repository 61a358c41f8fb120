/* Builds a struct trap_frame, and returns through one. */
    .text
    .globl trap_save, trap_resume
trap_save:
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rsp, rbx, rdx, rcx, rax
    push %\register
    .endr
    mov %cr3, %rax
    push %rax
    mov $kernel_page_root, %eax
    mov %rax, %cr3
    cld
    mov %rsp, %rdi
    call trap_handle
    mov %rsp, %rdi
trap_resume:
    mov %rdi, %rsp
    pop %rax
    mov %rax, %cr3
    /* RBP is popped twice, the first time from the slot of RSP. */
    .irp register, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\register
    .endr
    add $16, %rsp
    iretq
