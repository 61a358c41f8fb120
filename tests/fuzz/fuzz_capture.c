/* The log reader alone, which is far quicker to fuzz than the whole report. */
#include "log/reader.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_crc(void *sum, const struct log_entry *entry)
{
    *(uint64_t *)sum += entry->crc + entry->line_number;
}

static uint64_t digest_in_pieces(const uint8_t *data, size_t size, size_t piece_bytes)
{
    uint64_t sum = 0;
    struct log_health health;
    struct log_reader *reader =
        log_reader_open((struct log_visitor){.record = add_crc, .context = &sum}, &health);
    for (size_t at = 0; at < size; at += piece_bytes) {
        log_reader_feed(reader, data + at, MIN(piece_bytes, size - at));
    }
    log_reader_close(reader);
    return sum + (health.damaged_lines << 40) + (health.cut_lines << 50);
}

static void check_against_jansson(const uint8_t *data, size_t size)
{
    static struct log_entry entry;
    if (!log_entry_parse(&entry, (const char *)data, size)) {
        return;
    }
    log_hex(&entry, "registers.rax");
    double ours = log_number(&entry, "counters.cycles");
    json_t *record = json_loads(entry.text, JSON_REJECT_DUPLICATES, NULL);
    json_t *theirs = json_object_get(json_object_get(record, "counters"), "cycles");
    if (json_is_integer(theirs) && entry.field_count < LOG_ENTRY_FIELDS &&
        (double)json_integer_value(theirs) != ours) {
        abort();
    }
    json_decref(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (digest_in_pieces(data, size, SIZE_MAX) != digest_in_pieces(data, size, 1 + size % 7)) {
        abort();
    }
    check_against_jansson(data, size);
    return 0;
}
