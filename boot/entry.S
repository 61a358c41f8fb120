/* From a Multiboot loader, or from another core's trampoline, to C with paging on. */
#include "x86/registers.h"

#define MULTIBOOT1_MAGIC 0x1badb002
/* Page-aligned modules, a memory map, and address fields: without them QEMU refuses an ELF64. */
#define MULTIBOOT1_FLAGS 0x00010003
#define MULTIBOOT2_MAGIC 0xe85250d6
#define MULTIBOOT2_TAG_CONSOLE 4
#define MULTIBOOT2_TAG_FRAMEBUFFER 5
#define MULTIBOOT2_OPTIONAL 1
#define MULTIBOOT2_TEXT_MODE_IS_FINE 2

    .section .multiboot, "ax"
    .balign 8
multiboot1_header:
    .long MULTIBOOT1_MAGIC, MULTIBOOT1_FLAGS, -(MULTIBOOT1_MAGIC + MULTIBOOT1_FLAGS)
    .long multiboot1_header, kernel_start, data_end, kernel_end, boot_entry

    .balign 8
multiboot2_header:
    .long MULTIBOOT2_MAGIC, 0, 1f - multiboot2_header
    .long 0x100000000 - (MULTIBOOT2_MAGIC + (1f - multiboot2_header))
    .short MULTIBOOT2_TAG_CONSOLE, MULTIBOOT2_OPTIONAL
    .long 12, MULTIBOOT2_TEXT_MODE_IS_FINE
    .balign 8
    .short MULTIBOOT2_TAG_FRAMEBUFFER, MULTIBOOT2_OPTIONAL
    .long 20, 0, 0, 0
    .balign 8
    .long 0, 8
1:

    .section .text.entry, "ax"
    .code32
    .globl boot_entry
boot_entry:
    cli
    cld
    mov $first_stack + CORE_STACK_BYTES, %esp
    mov %eax, loader_magic
    mov %ebx, loader_info
    call refuse_old_cpu

    /* Identity-map the low 4 GiB with large pages. Cacheability is left to the MTRRs. */
    mov $PAGE_PRESENT | PAGE_WRITABLE | PAGE_LARGE, %eax
#ifdef __x86_64__
    mov $low_directories, %edi
1:  mov %eax, (%edi)
    add $8, %edi
    add $0x200000, %eax
    jnc 1b
    movl $low_pointers + (PAGE_PRESENT | PAGE_WRITABLE), kernel_page_root
    .irp n, 0, 1, 2, 3
    movl $low_directories + \n * PAGE_BYTES + (PAGE_PRESENT | PAGE_WRITABLE), low_pointers + \n * 8
    .endr
#else
    mov $kernel_page_root, %edi
1:  stosl
    add $0x400000, %eax
    jnc 1b
#endif
    mov $first_core_in_c, %ebp
    jmp start_paging

    .globl other_core_entry
other_core_entry:
    mov $other_core_in_c, %ebp

/* Goes on at EBP, in the kernel's own mode. Uses no stack. */
start_paging:
    lgdt %cs:boot_gdt_pointer
    mov $SELECTOR_KERNEL_DATA, %eax
    .irp segment, ds, es, fs, gs, ss
    mov %eax, %\segment
    .endr
    mov $kernel_page_root, %eax
    mov %eax, %cr3
#ifdef __x86_64__
    mov $CR4_PAE, %eax
    mov %eax, %cr4
    mov $MSR_EFER, %ecx
    rdmsr
    or $EFER_LONG_MODE, %eax
    wrmsr
#else
    mov $CR4_PSE, %eax
    mov %eax, %cr4
#endif
    mov $CR0_RUNNING, %eax
    mov %eax, %cr0
    ljmp $SELECTOR_KERNEL_CODE, $1f

#ifdef __x86_64__
    .code64
1:  mov %ebp, %ebp
    jmp *%rbp
first_core_in_c:
    mov $first_stack + CORE_STACK_BYTES, %esp
    mov loader_magic(%rip), %edi
    mov loader_info(%rip), %esi
    call kernel_main
other_core_in_c:
    mov starting_stack(%rip), %rsp
    call other_core_main
#else
1:  jmp *%ebp
first_core_in_c:
    sub $8, %esp
    push loader_info
    push loader_magic
    call kernel_main
other_core_in_c:
    mov starting_stack, %esp
    call other_core_main
#endif

/* Copied to a page below 1 MiB, where another core starts in real mode. */
    .code16
    .globl trampoline_start, trampoline_end
trampoline_start:
    cli
    cld
    lgdtl %cs:boot_gdt_pointer - trampoline_start
    mov $CR0_PE, %eax
    mov %eax, %cr0
    ljmpl $SELECTOR_BOOT_CODE, $other_core_entry
boot_gdt_pointer:
    .short 4 * 8 - 1
    .long boot_gdt
trampoline_end:

    .section .rodata
    .balign 8
boot_gdt:
#ifdef __x86_64__
    .quad 0, DESCRIPTOR_CODE_64, DESCRIPTOR_DATA, DESCRIPTOR_CODE_32
#else
    .quad 0, DESCRIPTOR_CODE_32, DESCRIPTOR_DATA, DESCRIPTOR_CODE_32
#endif

    .bss
    .balign PAGE_BYTES
    .globl kernel_page_root, first_stack
kernel_page_root:
    .skip PAGE_BYTES
#ifdef __x86_64__
low_pointers:
    .skip PAGE_BYTES
low_directories:
    .skip 4 * PAGE_BYTES
#endif
first_stack:
    .skip CORE_STACK_BYTES
loader_magic:
    .skip 4
loader_info:
    .skip 4
