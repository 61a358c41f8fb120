/* Formatting into a fixed buffer. What does not fit is cut off, and the text stays terminated. */
#pragma once

#include "lib/base.h"

#include <stdarg.h>

#if __STDC_HOSTED__
#include <inttypes.h>
#elif defined(__x86_64__)
#define PRId64 "ld"
#define PRIu64 "lu"
#define PRIx64 "lx"
#else
#define PRId64 "lld"
#define PRIu64 "llu"
#define PRIx64 "llx"
#endif

#define PRINTF_LIKE(format_at, values_at) __attribute__((format(printf, format_at, values_at)))

struct text {
    char *chars;
    size_t capacity;
    size_t length;
    bool cut;
};

struct text text_over(char *chars, size_t capacity);
#define TEXT_OVER(array) text_over((array), sizeof(array))

void text_add_char(struct text *text, char c);

/* Knows %s %c %d %u %x %%, the sizes l, ll and z, the flags - and 0, a width, and %.*s. */
void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_add_list(struct text *text, const char *format, va_list values) PRINTF_LIKE(2, 0);

/* Like snprintf, but returns `chars`. */
char *text_format(char *chars, size_t capacity, const char *format, ...) PRINTF_LIKE(3, 4);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
