#include "lib/text.h"

struct conversion {
    bool left_aligned;
    char padding;
    size_t width;
    size_t most_chars;
    size_t value_bytes;
};

struct text text_over(char *chars, size_t capacity)
{
    chars[0] = '\0';
    return (struct text){.chars = chars, .capacity = capacity};
}

void text_add_char(struct text *text, char c)
{
    if (text->length + 1 >= text->capacity) {
        text->cut = true;
        return;
    }
    text->chars[text->length++] = c;
    text->chars[text->length] = '\0';
}

static void add_padded(struct text *text, const struct conversion *how, const char *chars)
{
    size_t length = 0;
    while (length < how->most_chars && chars[length] != '\0') {
        length++;
    }
    for (size_t i = length; !how->left_aligned && i < how->width; i++) {
        text_add_char(text, how->padding);
    }
    for (size_t i = 0; i < length; i++) {
        text_add_char(text, chars[i]);
    }
    for (size_t i = length; how->left_aligned && i < how->width; i++) {
        text_add_char(text, ' ');
    }
}

static void add_number(struct text *text, const struct conversion *how, char kind, uint64_t value)
{
    bool negative = kind == 'd' && (int64_t)value < 0;
    uint64_t rest = negative ? 0 - value : value;
    uint32_t base = kind == 'x' ? 16 : 10;
    char digits[24];
    char *first = &digits[sizeof(digits) - 1];
    *first = '\0';
    do {
        *--first = "0123456789abcdef"[rest % base];
        rest /= base;
    } while (rest != 0);
    if (negative) {
        *--first = '-';
    }
    add_padded(text, how, first);
}

static const char *read_conversion(const char *format, struct conversion *how, va_list *values)
{
    *how = (struct conversion){.padding = ' ', .most_chars = SIZE_MAX, .value_bytes = sizeof(int)};
    for (; *format == '-' || *format == '0'; format++) {
        how->left_aligned |= *format == '-';
        how->padding = *format == '0' ? '0' : how->padding;
    }
    if (*format == '*') {
        how->width = (size_t)va_arg(*values, int);
        format++;
    }
    for (; *format >= '0' && *format <= '9'; format++) {
        how->width = how->width * 10 + (size_t)(*format - '0');
    }
    if (format[0] == '.' && format[1] == '*') {
        how->most_chars = (size_t)va_arg(*values, int);
        format += 2;
    }
    if (format[0] == 'l' && format[1] == 'l') {
        how->value_bytes = sizeof(uint64_t);
        format += 2;
    } else if (*format == 'l' || *format == 'z') {
        how->value_bytes = sizeof(size_t);
        format++;
    }
    return format;
}

static uint64_t next_number(const struct conversion *how, char kind, va_list *values)
{
    if (how->value_bytes == sizeof(uint64_t)) {
        return va_arg(*values, uint64_t);
    }
    uint32_t value = va_arg(*values, uint32_t);
    return kind == 'd' ? (uint64_t)(int64_t)(int32_t)value : value;
}

void text_add_list(struct text *text, const char *format, va_list values)
{
    va_list rest;
    va_copy(rest, values);
    for (; *format != '\0'; format++) {
        if (*format != '%') {
            text_add_char(text, *format);
            continue;
        }
        struct conversion how;
        format = read_conversion(format + 1, &how, &rest);
        if (*format == 's') {
            add_padded(text, &how, va_arg(rest, const char *));
        } else if (*format == 'c') {
            text_add_char(text, (char)va_arg(rest, int));
        } else if (*format == 'd' || *format == 'u' || *format == 'x') {
            add_number(text, &how, *format, next_number(&how, *format, &rest));
        } else if (*format == '%') {
            text_add_char(text, '%');
        } else {
            break;
        }
    }
    va_end(rest);
}

void text_add(struct text *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    text_add_list(text, format, values);
    va_end(values);
}

char *text_format(char *chars, size_t capacity, const char *format, ...)
{
    struct text text = text_over(chars, capacity);
    va_list values;
    va_start(values, format);
    text_add_list(&text, format, values);
    va_end(values);
    return chars;
}
