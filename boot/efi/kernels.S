/* The kernels as flat images. 64-bit firmware has no use for the 32-bit one. */
.macro kernel arch
    .globl kernel_\arch, kernel_\arch\()_end
    .balign 8
kernel_\arch:
    .incbin "cacherot-\arch\().bin"
kernel_\arch\()_end:
.endm

    .section .rodata
    kernel x86_64
#ifndef __x86_64__
    kernel i686
#endif
