/* Keeping and saving. */
#include "board/store.h"

#include "board/store_snapshot.h"
#include "lib/memory.h"
#include "lib/random.h"
#include "x86/access.h"

struct store store;

static void empty_log(void)
{
    store.now.log_bytes = store.now.log_crc = 0;
}

static void extend_log(size_t bytes)
{
    store.now.log_crc = crc32_of(store.now.log_crc, store.ram->log + store.now.log_bytes, bytes);
    store.now.log_bytes += (uint32_t)bytes;
}

void store_log(const char *line, size_t length)
{
    if (store.log_file.bytes == 0 || length == 0) {
        return;
    }
    if (store.now.log_bytes + length + 1 + LOG_PADDING_BYTES > UNSAVED_BYTES) {
        store_tell("more was logged between two saves than RAM holds, so the stick lacks some");
        return;
    }
    char *end = store.ram->log + store.now.log_bytes;
    memcpy(end, line, length - 1);
    end[length - 1] = '\r';
    end[length] = '\n';
    extend_log(length + 1);
}

bool store_wants_save(void)
{
    return store.now.log_bytes > UNSAVED_BYTES / 2;
}

static struct copy *make_copy(const void *journal, size_t journal_bytes)
{
    struct header *now = &store.now;
    store.newest_copy ^= 1;
    struct copy *copy = &store.ram->copies[store.newest_copy];
    now->count++;
    now->journal_bytes = journal_bytes <= STORE_JOURNAL_BYTES ? (uint32_t)journal_bytes : 0;
    memmove(copy->journal, journal, now->journal_bytes);
    now->journal_crc = crc32_of(0, copy->journal, now->journal_bytes);
    memcpy(now->magic, SNAPSHOT_MAGIC, sizeof(now->magic));
    now->version = SNAPSHOT_VERSION;
    now->header_crc = header_crc(now);
    memset(copy->header_sector, 0, SECTOR_BYTES);
    copy->header = *now;
    caches_write_back();
    return copy;
}

void store_keep(const void *journal, size_t journal_bytes)
{
    if (store.ram != NULL) {
        make_copy(journal, journal_bytes);
    }
}

static bool write_slot(const void *journal, size_t journal_bytes)
{
    uint64_t earlier_id = store.now.save_id;
    store.now.save_id = random_mix(earlier_id + ticks_now()) | BIT(63);
    const struct copy *copy = make_copy(journal, journal_bytes);
    uint32_t first = (store.newest_slot ^ 1) * SLOT_SECTORS;
    uint32_t head = 1 + sectors_for(copy->header.journal_bytes);
    if (!disk_write(&store.journal_file, first, head, copy) ||
        !disk_write(&store.journal_file, first + head, sectors_for(store.now.log_bytes),
                    store.ram->log)) {
        store.now.save_id = earlier_id;
        return false;
    }
    store.newest_slot ^= 1;
    return true;
}

static void close_log(const char *why)
{
    store_tell("%s", why);
    store.log_file.bytes = 0;
    empty_log();
}

static bool write_log(void)
{
    uint32_t end = store.now.log_sector + sectors_for(store.now.log_bytes);
    if (store.log_file.bytes == 0) {
        return false;
    }
    if (end > sectors_in(&store.log_file)) {
        close_log("cacherot.log on the stick is full, so the log is not saved: copy it and write "
                  "the image again");
        return false;
    }
    enum log_put result = log_file_put(&store.log_file, store.ram->scratch, store.now.log_sector,
                                       store.ram->log, store.now.log_bytes);
    if (result == LOG_OCCUPIED) {
        close_log("cacherot.log on the stick has other text where the log would go, so the log is "
                  "not saved");
    } else if (result == LOG_PUT) {
        store.now.log_sector = end;
        empty_log();
    }
    return result == LOG_PUT;
}

/* A stick that was swapped for a twin has the same boot sector, but not our last save. */
static bool has_our_last_save(void)
{
    const struct header *header = (const struct header *)store.ram->scratch;
    if (store.now.save_id <= NO_JOURNAL_FILE) {
        return true;
    }
    if (!disk_read(&store.journal_file, store.newest_slot * SLOT_SECTORS, 1, store.ram->scratch)) {
        return false;
    }
    if (header->save_id != store.now.save_id) {
        store_tell("the stick does not hold what was last saved, so the log is not saved");
    }
    return header->save_id == store.now.save_id;
}

bool store_save(const void *journal, size_t journal_bytes, const char *summary)
{
    if (store.ram == NULL) {
        return false;
    }
    extend_log(log_file_pad(store.ram->log, store.now.log_bytes) - store.now.log_bytes);
    make_copy(journal, journal_bytes);
    bool ready = disk_ready() && has_our_last_save() &&
                 (store.journal_file.bytes == 0 || write_slot(journal, journal_bytes));
    bool saved = ready && write_log();
    if (!saved && store_wants_save()) {
        close_log("the stick has not taken the log for too long, so the rest is not saved");
    }
    make_copy(journal, journal_bytes);
    if (ready && summary != NULL && store.summary_file.bytes > 0) {
        summary_file_put(&store.summary_file, store.ram->scratch, summary);
    }
    return saved;
}
