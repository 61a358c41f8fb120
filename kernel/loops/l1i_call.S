/* l1i_run(chains, code): the way into the generated code, and out again. */
#include "loops/block.h"

#ifdef __x86_64__
#define SECOND_ARGUMENT %rsi
#define CODE %rdx
#define CHAINS %rcx
#else
#define SECOND_ARGUMENT 24(%esp)
#define CODE %edx
#define CHAINS %ecx
#endif

BLOCK_ENTER l1i
    mov SECOND_ARGUMENT, CODE
    mov TWINS, CHAINS
    push CHAINS
    mov 0(CHAINS), %eax
    mov 4(CHAINS), %ebx
    mov 8(CHAINS), %ebp
    mov 12(CHAINS), %esi
    mov 16(CHAINS), %edi
    call *CODE
    pop CHAINS
    mov %eax, 0(CHAINS)
    mov %ebx, 4(CHAINS)
    mov %ebp, 8(CHAINS)
    mov %esi, 12(CHAINS)
    mov %edi, 16(CHAINS)
    BLOCK_RETURN l1i
