/*
 * A snapshot is a header, the journal and the unsaved log. RAM holds the latest. A save writes one
 * to cacherot.jnl first and copies its lines to cacherot.log afterwards, so a save that a power
 * cut interrupts either did not happen or is completed by the next boot.
 */
#include "board/store.h"

#include "board/store_text.h"
#include "lib/crc.h"
#include "lib/memory.h"
#include "lib/random.h"
#include "x86/access.h"

#define SNAPSHOT_MAGIC "cacherot journal"
#define SNAPSHOT_VERSION 1
#define UNSAVED_BYTES (1536 * KIB)
#define SLOT_SECTORS (1664 * KIB / SECTOR_BYTES)
#define NEARLY_FULL_SECTORS (MIB / SECTOR_BYTES)

/* Firmware and GRUB work at the top of RAM and just above the kernel; this lies between. */
#define LOWEST_RAM_ADDRESS 0x220000

/* What `save_id` is while the stick has no save, and where there is no journal file. */
enum { NEVER_SAVED, NO_JOURNAL_FILE };

struct header {
    char magic[16];
    uint32_t version;
    uint32_t header_crc; /* of the fields after it */
    uint64_t count;      /* rises with each snapshot */
    uint64_t save_id;    /* random; in RAM, that of the stick's newest save */
    uint32_t journal_bytes, journal_crc;
    uint32_t log_bytes, log_crc;
    uint32_t log_sector; /* where in cacherot.log the lines belong */
    uint32_t unused;
};

/* Two copies, so that a crash while one is made leaves the other. They share the log. */
struct ram {
    uint8_t transfer[DISK_BUFFER_BYTES], scratch[DISK_BUFFER_BYTES];
    struct copy {
        union {
            struct header header;
            uint8_t header_sector[SECTOR_BYTES];
        };
        uint8_t journal[STORE_JOURNAL_BYTES];
    } copies[2];
    char log[UNSAVED_BYTES];
};

static struct {
    struct ram *ram;
    struct header now; /* the log's fields are always current, the journal's as last kept */
    uint32_t newest_copy, newest_slot;
    struct fat_file journal_file, log_file, summary_file;
} store;

static uint32_t header_crc(const struct header *header)
{
    return crc32_of(0, &header->count, sizeof(*header) - offsetof(struct header, count));
}

static bool header_is_sound(const struct header *header)
{
    return memcmp(header->magic, SNAPSHOT_MAGIC, sizeof(header->magic)) == 0 &&
           header->version == SNAPSHOT_VERSION && header->header_crc == header_crc(header) &&
           header->journal_bytes <= STORE_JOURNAL_BYTES && header->log_bytes <= UNSAVED_BYTES;
}

static bool copy_is_sound(const struct copy *copy)
{
    const struct header *header = &copy->header;
    return header_is_sound(header) &&
           header->journal_crc == crc32_of(0, copy->journal, header->journal_bytes) &&
           header->log_crc == crc32_of(0, store.ram->log, header->log_bytes);
}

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

/* RAM counts only if it builds on this save: otherwise it is older, or another stick's. */
static bool load_from_ram(uint64_t save_id)
{
    const struct copy *copies = store.ram->copies;
    uint32_t newer = copies[1].header.count > copies[0].header.count;
    for (uint32_t i = 0; i < 2; i++) {
        const struct copy *copy = &copies[newer ^ i];
        if (copy->header.save_id == save_id && copy_is_sound(copy)) {
            store.newest_copy = newer ^ i;
            store.now = copy->header;
            return true;
        }
    }
    return false;
}

/* Checks a slot without touching the snapshot in RAM, which may yet be needed. */
static bool sectors_match(uint32_t first, uint32_t bytes, uint32_t expected_crc)
{
    uint32_t crc = 0;
    for (uint32_t at = 0; at < bytes; at += DISK_BUFFER_BYTES) {
        uint32_t part = MIN(bytes - at, DISK_BUFFER_BYTES);
        if (!disk_read(&store.journal_file, first + at / SECTOR_BYTES, sectors_for(part),
                       store.ram->scratch)) {
            return false;
        }
        crc = crc32_of(crc, store.ram->scratch, part);
    }
    return crc == expected_crc;
}

/* Sets `newest` to the newest sound slot's header, and returns how many slots are damaged. */
static uint32_t examine_slots(struct header *newest)
{
    static const struct header never_written;
    uint32_t damaged = 0;
    for (uint32_t slot = 0; slot < 2; slot++) {
        uint32_t first = slot * SLOT_SECTORS;
        bool read = disk_read(&store.journal_file, first, 1, store.ram->scratch);
        struct header header = *(const struct header *)store.ram->scratch;
        if (read && memcmp(&header, &never_written, sizeof(header)) == 0) {
            continue;
        }
        if (!read || !header_is_sound(&header) ||
            !sectors_match(first + 1, header.journal_bytes, header.journal_crc) ||
            !sectors_match(first + 1 + sectors_for(header.journal_bytes), header.log_bytes,
                           header.log_crc)) {
            damaged++;
        } else if (header.count > newest->count) {
            *newest = header;
            store.newest_slot = slot;
        }
    }
    return damaged;
}

static bool load_from_slot(const struct header *header)
{
    struct copy *copy = &store.ram->copies[store.newest_copy];
    uint32_t first = store.newest_slot * SLOT_SECTORS;
    uint32_t head = 1 + sectors_for(header->journal_bytes);
    return disk_read(&store.journal_file, first, head, copy) &&
           disk_read(&store.journal_file, first + head, sectors_for(header->log_bytes),
                     store.ram->log) &&
           copy_is_sound(copy);
}

static void find_log_end(void)
{
    if (!log_file_end(&store.log_file, store.ram->scratch, &store.now.log_sector)) {
        store.log_file.bytes = 0;
    }
}

static enum journal_source load(void)
{
    struct header saved = {.save_id = store.journal_file.bytes ? NEVER_SAVED : NO_JOURNAL_FILE};
    uint32_t damaged = store.journal_file.bytes > 0 ? examine_slots(&saved) : 0;
    if ((saved.count > 0 || damaged == 0) && load_from_ram(saved.save_id)) {
        /* A save may have been under way. If the file ends anywhere else, it has been edited. */
        uint32_t kept = store.now.log_sector;
        find_log_end();
        if (store.now.log_sector - kept <= sectors_for(store.now.log_bytes)) {
            store.now.log_sector = kept;
        }
        return JOURNAL_IN_RAM;
    }
    memset(store.ram->copies, 0, sizeof(store.ram->copies));
    store.now.count = saved.count;
    store.now.save_id = saved.save_id;
    find_log_end();
    if (saved.count == 0) {
        return damaged > 0 ? JOURNAL_DAMAGED : JOURNAL_NONE;
    }
    /* Where the log goes on past the sound save, the damaged one was complete, and newer. */
    uint32_t end = store.now.log_sector,
             saved_end = saved.log_sector + sectors_for(saved.log_bytes);
    if ((damaged > 0 && end > saved_end) || !load_from_slot(&saved)) {
        return JOURNAL_DAMAGED;
    }
    if (damaged > 0) {
        store_tell("one copy of the journal is damaged or was cut short, so the other is used");
    }
    if (saved.log_sector <= end && end < saved_end) {
        log_file_put(&store.log_file, store.ram->scratch, saved.log_sector, store.ram->log,
                     saved.log_bytes);
        find_log_end();
    }
    return JOURNAL_ON_STICK;
}

static struct ram *claim_ram(struct handoff *handoff)
{
    for (size_t i = 0; i < handoff->usable_count; i++) {
        uint64_t start = MAX(handoff->usable[i].start, LOWEST_RAM_ADDRESS);
        if (start + sizeof(struct ram) <= MIN(handoff->usable[i].end, BIT(32))) {
            handoff_reserve(handoff, start, start + sizeof(struct ram));
            return (struct ram *)(uintptr_t)start;
        }
    }
    return NULL;
}

static void find_files(void)
{
    static const char no_resume[] = "a run cannot go on after a power cut";
    if (disk_find("CACHEROTLOG", "cacherot.log", "the log is not saved", &store.log_file) &&
        store.log_file.bytes == 0) {
        store_tell("cacherot.log on the stick has been emptied, which leaves no room for the log");
    }
    if (disk_find("SUMMARY TXT", "summary.txt", "no summary is saved", &store.summary_file) &&
        store.summary_file.bytes == 0) {
        store_tell("summary.txt on the stick has been emptied, which leaves no room for a summary");
    }
    if (disk_find("CACHEROTJNL", "cacherot.jnl", no_resume, &store.journal_file) &&
        store.journal_file.bytes != 2 * SLOT_SECTORS * SECTOR_BYTES) {
        store_tell("cacherot.jnl on the stick is damaged (its size is wrong), so %s", no_resume);
        store.journal_file.bytes = 0;
    }
}

struct store_found store_open(struct handoff *handoff)
{
    memset(&store, 0, sizeof(store));
    store_forget_problems();
    store.ram = claim_ram(handoff);
    if (store.ram == NULL) {
        store_tell("there is too little RAM to keep the log and the journal");
        return (struct store_found){.source = JOURNAL_NONE};
    }
    if (disk_open(handoff, store.ram->transfer)) {
        find_files();
    }
    enum journal_source source = load();
    uint32_t sectors = sectors_in(&store.log_file);
    if (sectors > 0 && store.now.log_sector + NEARLY_FULL_SECTORS > sectors &&
        store.now.log_sector < sectors) {
        store_tell("cacherot.log on the stick is nearly full: it has room for %u KiB",
                   (sectors - store.now.log_sector) / (KIB / SECTOR_BYTES));
    }
    /* Sets this boot's lines apart, also from a line that was cut short. */
    store_log("\n", 1);

    const struct copy *copy = &store.ram->copies[store.newest_copy];
    bool loaded = source == JOURNAL_IN_RAM || source == JOURNAL_ON_STICK;
    return (struct store_found){.source = source,
                                .journal = loaded ? copy->journal : NULL,
                                .journal_bytes = loaded ? copy->header.journal_bytes : 0,
                                .on_stick = store.now.log_sector < sectors};
}
