/* The text form of the log, and the formatting and CRC under it. */
#include "lib/crc.h"
#include "log/record.h"
#include "support/unit.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

static char written[3 * LOG_LINE_BYTES];

static void collect(const char *line, size_t length)
{
    strncat(written, line, length);
}

static int open_log(void **state)
{
    (void)state;
    written[0] = '\0';
    log_open(collect);
    return 0;
}

static void crc_is_that_of_zlib(void **state)
{
    (void)state;
    assert_int_equal(crc32_of(0, "123456789", 9), 0xcbf43926);
    assert_int_equal(crc32_of(crc32_of(0, "1234", 4), "56789", 5), 0xcbf43926);
    assert_int_equal(crc32_of(0, "", 0), 0);
}

#define ASSERT_LIKE_PRINTF(...)                                                                    \
    do {                                                                                           \
        char ours[100], theirs[100];                                                               \
        snprintf(theirs, sizeof(theirs), __VA_ARGS__);                                             \
        assert_string_equal(text_format(ours, sizeof(ours), __VA_ARGS__), theirs);                 \
    } while (0)

static void text_formats_like_printf(void **state)
{
    (void)state;
    ASSERT_LIKE_PRINTF("%d %d %u %x %%", -1, INT32_MIN, UINT32_MAX, 0xabcu);
    ASSERT_LIKE_PRINTF("%" PRId64 " %" PRIu64 " %" PRIx64, INT64_MIN, UINT64_MAX, BIT(40));
    ASSERT_LIKE_PRINTF("[%8s] [%-8s] [%08x] [%3u] [%*u] %c", "ab", "cd", 0xbeefu, 7u, 4, 5u, 'z');
    ASSERT_LIKE_PRINTF("%.*s|%zx|%llu", 3, "abcdef", (size_t)255, 1ull << 33);
}

static void text_that_does_not_fit_is_cut_and_says_so(void **state)
{
    (void)state;
    char chars[5];
    struct text text = TEXT_OVER(chars);
    text_add(&text, "%s", "abcd");
    assert_false(text.cut);
    text_add(&text, "%u", 1u);
    assert_true(text.cut);
    assert_string_equal(chars, "abcd");
}

static void a_record_has_the_fixed_head_and_tail(void **state)
{
    (void)state;
    record_begin("end");
    record_number("steps", 3);
    record_end();
    /* The CRC is what Python's zlib gives. */
    assert_string_equal(written,
                        "{\"v\":1,\"seq\":0,\"type\":\"end\",\"steps\":3,\"crc\":\"f1ca360b\"}\n");
    assert_int_equal(log_bytes_written(), strlen(written));
}

static void any_text_stays_one_ascii_line_of_json(void **state)
{
    (void)state;
    record_begin("cpu");
    record_string("brand", "a\"b\\c\n\x1b[2J\xff");
    record_open_array("reads");
    record_open_object(NULL);
    record_reading("ticks", UNKNOWN);
    record_close_object();
    record_hex(NULL, 255);
    record_close_array();
    record_end();
    for (const char *c = written; c[1] != '\0'; c++) {
        assert_in_range(*c, ' ', '~');
    }
    json_t *record = json_loads(written, 0, NULL);
    const char *brand, *hex;
    assert_int_equal(
        json_unpack(record, "{s:s,s:[{s:n},s]}", "brand", &brand, "reads", "ticks", &hex), 0);
    assert_string_equal(brand, "a\"b\\c\n\x1b[2J\xc3\xbf");
    assert_string_equal(hex, "0xff");
    json_decref(record);
}

static void a_line_for_people_cannot_forge_a_record(void **state)
{
    (void)state;
    log_say("%s", "one\n{\"v\":1}\x1b");
    assert_string_equal(written, "# one?{\"v\":1}?\n");
}

static void a_skip_is_a_record_and_a_remark_and_seq_counts_records(void **state)
{
    (void)state;
    log_skip("clock", "locked at %u", 5u);
    log_error("options", "bad");
    assert_non_null(
        strstr(written, "\"seq\":0,\"type\":\"skip\",\"what\":\"clock\",\"why\":\"locked at 5\""));
    assert_non_null(strstr(written, "\n# Skipped clock: locked at 5\n{\"v\":1,\"seq\":1,"));
}

static void an_overlong_record_still_ends_its_line(void **state)
{
    (void)state;
    static char long_text[2 * LOG_LINE_BYTES];
    memset(long_text, 'x', sizeof(long_text) - 1);
    record_begin("skip");
    record_string("why", long_text);
    record_end();
    assert_int_equal(strlen(written), LOG_LINE_BYTES - 1);
    assert_int_equal(written[LOG_LINE_BYTES - 2], '\n');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crc_is_that_of_zlib),
        cmocka_unit_test(text_formats_like_printf),
        cmocka_unit_test(text_that_does_not_fit_is_cut_and_says_so),
        cmocka_unit_test_setup(a_record_has_the_fixed_head_and_tail, open_log),
        cmocka_unit_test_setup(any_text_stays_one_ascii_line_of_json, open_log),
        cmocka_unit_test_setup(a_line_for_people_cannot_forge_a_record, open_log),
        cmocka_unit_test_setup(a_skip_is_a_record_and_a_remark_and_seq_counts_records, open_log),
        cmocka_unit_test_setup(an_overlong_record_still_ends_its_line, open_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
