/*
 * Loads the AES, carry-less multiply and CRC32 units, a block for each. Every step can be undone,
 * so a wrong bit scrambles its twin for good.
 */
#include "loops/block.h"

#ifdef __x86_64__
#define LANES 7
#define VECTORS_A %xmm0, %xmm1, %xmm2, %xmm3, %xmm4, %xmm5, %xmm6
#define VECTORS_B %xmm15, %xmm14, %xmm13, %xmm12, %xmm11, %xmm10, %xmm9
#define PRODUCT %xmm7
#define CRCS_A %eax, %ecx, %edx, %ebx, %ebp, %esi, %edi
#define CRCS_B %r15d, %r14d, %r13d, %r12d, %r10d, %r9d, %r8d
#else
#define LANES 3
#define VECTORS_A %xmm0, %xmm1, %xmm2
#define VECTORS_B %xmm7, %xmm6, %xmm5
#define PRODUCT %xmm3
#define CRCS_A %eax, %ecx, %edx
#define CRCS_B %edi, %esi, %ebp
#endif

#define HIGH_TIMES_LOW 0x01

.macro AES_RINGS chains:vararg
    .irp operation, aesenc, aesdec, aesenclast
    RING "WORK \operation", \chains
    .endr
.endm

.macro CLMUL_STEP next, this
    WORK movaps \next, PRODUCT
    WORK pclmulqdq $HIGH_TIMES_LOW, \next, PRODUCT
    WORK xorps PRODUCT, \this
.endm

.macro CLMUL_RINGS chains:vararg
    RING CLMUL_STEP, \chains
.endm

.macro VECTOR_BLOCK name, rings
BLOCK_ENTER \name
    LOAD movaps, 16, TWIN_A, VECTORS_A
    LOAD movaps, 16, TWIN_B, VECTORS_B
ROUND_BEGIN \name, 256
    .rept 21 / LANES
    \rings VECTORS_A
    \rings VECTORS_B
    .endr
ROUND_END \name
    STORE movaps, 16, TWIN_A, VECTORS_A
    STORE movaps, 16, TWIN_B, VECTORS_B
BLOCK_LEAVE \name
BLOCK_LAYOUT \name, (LANES * 2)
.endm

VECTOR_BLOCK aes, AES_RINGS
VECTOR_BLOCK clmul, CLMUL_RINGS

BLOCK_ENTER crc32
    LOAD mov, 8, TWIN_A, CRCS_A
    LOAD mov, 8, TWIN_B, CRCS_B
ROUND_BEGIN crc32, 256
    .rept 63 / LANES
    RING "WORK crc32l", CRCS_A
    RING "WORK crc32l", CRCS_B
    .endr
ROUND_END crc32
    STORE mov, 8, TWIN_A, CRCS_A
    STORE mov, 8, TWIN_B, CRCS_B
BLOCK_LEAVE crc32
BLOCK_LAYOUT crc32, LANES
