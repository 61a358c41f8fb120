/*
 * Marks a loop for `cacherot analyze`. The bytes are those of Intel's IACA, so other tools that
 * read its markers read these too.
 *
 *     C and C++                                Assembly (.S)
 *     for (size_t i = 0; i < n; i++) {         CACHEROT_MARK_START
 *         CACHEROT_MARK_START();           1:  add (%rdi,%rcx,8), %rax
 *         sum += data[i];                      dec %rcx
 *     }                                        jnz 1b
 *     CACHEROT_MARK_END();                     CACHEROT_MARK_END
 *
 * A marker overwrites EBX. In C the compiler is told; in assembly that is for you to allow for.
 * Markers also get in the optimiser's way, so time a build with CACHEROT_NO_MARKS defined.
 * These are macros, not functions, so that no out-of-line copy can exist.
 */
#ifndef CACHEROT_MARKS_H
#define CACHEROT_MARKS_H

/* `mov ebx, NUMBER`, then a NOP with two prefixes. Bytes read alike in AT&T and Intel syntax. */
#define CACHEROT_START_BYTES 0xbb, 111, 0, 0, 0, 0x64, 0x67, 0x90
#define CACHEROT_END_BYTES 0xbb, 222, 0, 0, 0, 0x64, 0x67, 0x90

#if !defined(CACHEROT_NO_MARKS) && (defined(__i386__) || defined(__x86_64__) || defined(_M_X64))
#define CACHEROT_HAS_MARKS 1
#else
#define CACHEROT_HAS_MARKS 0
#endif

#if defined(__ASSEMBLER__) && CACHEROT_HAS_MARKS
#define CACHEROT_MARK_START .byte CACHEROT_START_BYTES
#define CACHEROT_MARK_END .byte CACHEROT_END_BYTES

#elif defined(__ASSEMBLER__)
#define CACHEROT_MARK_START
#define CACHEROT_MARK_END

#elif CACHEROT_HAS_MARKS && (defined(__GNUC__) || defined(__clang__))
#define CACHEROT_QUOTE_(...) #__VA_ARGS__
/* "memory" keeps the loop's loads and stores between the markers. */
#define CACHEROT_MARK_(bytes)                                                                      \
    __asm__ __volatile__(".byte " CACHEROT_QUOTE_(bytes) : : : "ebx", "memory")
#define CACHEROT_MARK_START() CACHEROT_MARK_(CACHEROT_START_BYTES)
#define CACHEROT_MARK_END() CACHEROT_MARK_(CACHEROT_END_BYTES)

#elif CACHEROT_HAS_MARKS
/* MSVC has no inline assembly for x64. These stores damage thread data: do not run the result. */
#include <intrin.h>
#define CACHEROT_MARK_START() __writegsbyte(111, 111)
#define CACHEROT_MARK_END() __writegsbyte(222, 222)

#else
#define CACHEROT_MARK_START() ((void)0)
#define CACHEROT_MARK_END() ((void)0)
#endif

#endif
