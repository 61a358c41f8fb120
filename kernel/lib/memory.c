#include "lib/memory.h"

#include <stdint.h>

/* String instructions, because the compiler turns a plain loop back into a call to these. */
void *memcpy(void *restrict to, const void *restrict from, size_t bytes)
{
    void *next = to;
    __asm__ volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(bytes) : : "memory");
    return to;
}

void *memset(void *to, int byte, size_t bytes)
{
    void *next = to;
    __asm__ volatile("rep stosb" : "+D"(next), "+c"(bytes) : "a"(byte) : "memory");
    return to;
}

void *memmove(void *to, const void *from, size_t bytes)
{
    volatile uint8_t *target = to;
    const uint8_t *source = from;
    for (size_t i = 0; i < bytes; i++) {
        size_t at = to < from ? i : bytes - 1 - i;
        target[at] = source[at];
    }
    return to;
}

int memcmp(const void *left, const void *right, size_t bytes)
{
    const uint8_t *a = left;
    const uint8_t *b = right;
    for (size_t i = 0; i < bytes; i++) {
        if (a[i] != b[i]) {
            return a[i] - b[i];
        }
    }
    return 0;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length] != '\0') {
        length++;
    }
    return length;
}

int strcmp(const char *left, const char *right)
{
    return memcmp(left, right, strlen(left) + 1);
}

char *strstr(const char *text, const char *part)
{
    size_t length = strlen(part);
    do {
        if (memcmp(text, part, length) == 0) {
            return (char *)text;
        }
    } while (*text++ != '\0');
    return NULL;
}
