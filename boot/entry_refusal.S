/*
 * Turns away a CPU that cannot run this kernel. The compiler's code could fault on such a CPU, so
 * this uses 386 instructions only, and knows only COM1 and the VGA text screen.
 */
#include "x86/registers.h"

/* CPUID leaf 1, EDX: FPU, PSE, TSC, MSR, CX8 and CMOV. */
#define PENTIUM_PRO_FEATURES 0x8139
#define LONG_MODE_BIT 29
#define COM1 0x3f8
#define VGA_TEXT 0xb8000
#define WHITE_ON_RED 0x4f
#define DEBUG_EXIT_PORT 0xf4
#define DEBUG_EXIT_ERROR 18 /* QEMU ends with 2 x 18 + 1 */

#ifdef __x86_64__
#define WHY "this CPU is too old for the x86-64 kernel: it has no 64-bit mode; use cacherot-i686.elf"
#else
#define WHY "this CPU is too old: cacherot needs a Pentium Pro or later (CMOV, TSC, large pages)"
#endif

    .section .text.entry, "ax"
    .code32
    .globl refuse_old_cpu
refuse_old_cpu:
    pushf
    pushf
    xorl $FLAG_HAS_CPUID, (%esp)
    popf
    pushf
    pop %eax
    xor (%esp), %eax
    popf
    test $FLAG_HAS_CPUID, %eax
    jz refuse
    mov $1, %eax
    cpuid
    not %edx
    test $PENTIUM_PRO_FEATURES, %edx
    jnz refuse
#ifdef __x86_64__
    mov $0x80000000, %eax
    cpuid
    sub $0x80000001, %eax
    cmp $0xff, %eax
    ja refuse
    mov $0x80000001, %eax
    cpuid
    bt $LONG_MODE_BIT, %edx
    jnc refuse
#endif
    ret

.macro uart_set register, value
    mov $COM1 + \register, %dx
    mov $\value, %al
    out %al, %dx
.endm

refuse:
    mov $VGA_TEXT, %edi
    mov $0x0700 + ' ', %ax
    mov $80 * 25, %ecx
    rep stosw
    mov $VGA_TEXT, %edi
    mov $in_words, %esi
    mov $WHITE_ON_RED, %ah
1:  lodsb
    stosw
    cmpb $'\r', (%esi)
    jne 1b

    /* 115200 baud, 8N1 */
    uart_set 3, 0x80
    uart_set 0, 1
    uart_set 1, 0
    uart_set 3, 3
    mov $in_words, %esi
    call send_text
    call send_record
    call send_record

    /* The options are unread, so act as for end=exit. On a real board this port does nothing. */
    mov $DEBUG_EXIT_ERROR, %al
    out %al, $DEBUG_EXIT_PORT
2:  hlt
    jmp 2b

/* Sends the text at ESI and its CRC, and leaves ESI after the text. */
send_record:
    mov $-1, %ebx
    call send_text
    push %esi
    not %ebx
    push %ebx
    mov $crc_opening, %esi
    call send_text
    pop %ebp
    mov $8, %edi
1:  rol $4, %ebp
    mov %ebp, %eax
    and $15, %eax
    mov hex_digits(%eax), %al
    call send_byte
    dec %edi
    jnz 1b
    call send_text
    pop %esi
    ret

send_text:
    lodsb
    test %al, %al
    jz 1f
    call send_byte
    jmp send_text
1:  ret

/* Sends AL, and adds it to the CRC in EBX. */
send_byte:
    xor %al, %bl
    mov $8, %ecx
1:  shr %ebx
    jnc 2f
    xor $0xedb88320, %ebx
2:  loop 1b
    mov %al, %ah
    mov $COM1 + 5, %dx
    mov $10000, %ecx
3:  in %dx, %al
    test $0x20, %al
    loopz 3b
    mov %ah, %al
    mov $COM1, %dx
    out %al, %dx
    ret

    .section .rodata
in_words:
    .ascii "# Nothing was tested: ", WHY
    .asciz "\r\n"
    .ascii "{\"v\":1,\"seq\":0,\"type\":\"error\",\"what\":\"cpu\",\"why\":\"", WHY
    .asciz "\""
    .asciz "{\"v\":1,\"seq\":1,\"type\":\"end\",\"steps\":0,\"faults\":0,\"result\":\"error\""
crc_opening:
    .asciz ",\"crc\":\""
    .asciz "\"}\r\n"
hex_digits:
    .ascii "0123456789abcdef"
