/* The layout is that of Microsoft's FAT specification, whose field names the offsets carry. */
#include "lib/fat.h"

#include "lib/memory.h"

enum { BYTES_PER_SECTOR = 11, SECTORS_PER_CLUSTER = 13, RESERVED_SECTORS = 14, FAT_COUNT = 16 };
enum { ROOT_ENTRIES = 17, TOTAL_SECTORS_16 = 19, FAT_SIZE_16 = 22, TOTAL_SECTORS_32 = 32 };
enum { FAT_SIZE_32 = 36, ROOT_CLUSTER = 44 };
enum { NAME_BYTES = 11, ATTRIBUTES = 11, CLUSTER_HIGH = 20, CLUSTER_LOW = 26, FILE_SIZE = 28 };
enum { ENTRY_BYTES = 32, READ_ONLY = 0x01, LABEL_OR_FOLDER = 0x18 };
enum { FIRST_CLUSTER = 2, FAT16_CLUSTERS = 4085, FAT32_CLUSTERS = 65525, FOLDER_ENTRIES = 65536 };
enum { PARTITION_TABLE = 446, PARTITION_BYTES = 16, PARTITION_START = 8 };

struct volume {
    fat_reader *read;
    void *context;
    uint32_t fat_start, root_start, root_sectors, root_cluster, data_start;
    uint32_t cluster_sectors, clusters, entry_bits, entry_mask;
    uint32_t held_sector;
    uint8_t held[FAT_SECTOR_BYTES];
};

static uint32_t number(const uint8_t *bytes, uint32_t offset, uint32_t size)
{
    uint32_t value = 0;
    memcpy(&value, bytes + offset, size);
    return value;
}

static bool hold(struct volume *volume, uint32_t sector)
{
    if (sector != volume->held_sector) {
        bool read = volume->read(volume->context, sector, volume->held);
        volume->held_sector = read ? sector : UINT32_MAX;
        return read;
    }
    return true;
}

static uint32_t either_size(const uint8_t *boot, uint32_t offset_16, uint32_t offset_32)
{
    uint32_t small = number(boot, offset_16, 2);
    return small != 0 ? small : number(boot, offset_32, 4);
}

static bool mount(struct volume *volume)
{
    const uint8_t *boot = volume->held;
    if (!hold(volume, 0) || number(boot, BYTES_PER_SECTOR, 2) != FAT_SECTOR_BYTES) {
        return false;
    }
    uint32_t total = either_size(boot, TOTAL_SECTORS_16, TOTAL_SECTORS_32);
    uint64_t fat_sectors = either_size(boot, FAT_SIZE_16, FAT_SIZE_32);
    volume->cluster_sectors = boot[SECTORS_PER_CLUSTER];
    volume->fat_start = number(boot, RESERVED_SECTORS, 2);
    volume->root_sectors =
        align_up(number(boot, ROOT_ENTRIES, 2) * ENTRY_BYTES, FAT_SECTOR_BYTES) / FAT_SECTOR_BYTES;
    uint64_t root_start = volume->fat_start + boot[FAT_COUNT] * fat_sectors;
    if (volume->cluster_sectors == 0 || volume->fat_start == 0 || root_start == volume->fat_start ||
        root_start + volume->root_sectors >= total) {
        return false;
    }
    volume->root_start = (uint32_t)root_start;
    volume->data_start = volume->root_start + volume->root_sectors;
    volume->clusters = (total - volume->data_start) / volume->cluster_sectors;
    volume->entry_bits = volume->clusters < FAT16_CLUSTERS   ? 12
                         : volume->clusters < FAT32_CLUSTERS ? 16
                                                             : 32;
    volume->entry_mask = (uint32_t)BIT(MIN(volume->entry_bits, 28)) - 1;
    volume->root_cluster = number(boot, ROOT_CLUSTER, 4);
    return true;
}

static bool is_cluster(const struct volume *volume, uint32_t cluster)
{
    return cluster >= FIRST_CLUSTER && cluster - FIRST_CLUSTER < volume->clusters;
}

static uint32_t first_sector(const struct volume *volume, uint32_t cluster)
{
    return volume->data_start + (cluster - FIRST_CLUSTER) * volume->cluster_sectors;
}

/* 0 if it cannot be read. A FAT12 entry can straddle two sectors, hence a byte at a time. */
static uint32_t next_cluster(struct volume *volume, uint32_t cluster)
{
    uint64_t first_bit = (uint64_t)cluster * volume->entry_bits;
    uint32_t entry = 0;
    for (uint32_t i = 0; i * 8 < volume->entry_bits; i++) {
        uint64_t at = first_bit / 8 + i;
        if (!hold(volume, volume->fat_start + (uint32_t)(at / FAT_SECTOR_BYTES))) {
            return 0;
        }
        entry |= (uint32_t)volume->held[at % FAT_SECTOR_BYTES] << (8 * i);
    }
    return entry >> (first_bit % 8) & volume->entry_mask;
}

static enum fat_result follow(struct volume *volume, const uint8_t *entry, struct fat_file *file)
{
    uint32_t cluster = number(entry, CLUSTER_LOW, 2) |
                       (volume->entry_bits == 32 ? number(entry, CLUSTER_HIGH, 2) << 16 : 0);
    file->bytes = number(entry, FILE_SIZE, 4);
    file->read_only = entry[ATTRIBUTES] & READ_ONLY;
    struct fat_run *run = NULL;
    for (uint64_t bytes = 0; bytes < file->bytes;
         bytes += volume->cluster_sectors * FAT_SECTOR_BYTES) {
        if (!is_cluster(volume, cluster)) {
            return FAT_UNREADABLE;
        }
        if (run == NULL || run->sector + run->sectors != first_sector(volume, cluster)) {
            if (file->fragment_count == FAT_FRAGMENTS) {
                return FAT_FRAGMENTED;
            }
            run = &file->fragments[file->fragment_count++];
            *run = (struct fat_run){.sector = first_sector(volume, cluster)};
        }
        run->sectors += volume->cluster_sectors;
        cluster = next_cluster(volume, cluster);
    }
    /* A chain that ends anywhere but at an end mark may have strayed into another file. */
    bool ended = cluster > volume->entry_mask - 8;
    return ended || file->bytes == 0 ? FAT_FOUND : FAT_UNREADABLE;
}

static enum fat_result search_root(struct volume *volume, const char *name, struct fat_file *file)
{
    uint32_t cluster = volume->root_cluster;
    struct fat_run run = {volume->root_start, volume->root_sectors};
    for (uint32_t at = 0; at < FOLDER_ENTRIES * ENTRY_BYTES; at += FAT_SECTOR_BYTES) {
        if (run.sectors == 0) {
            if (volume->entry_bits != 32 || !is_cluster(volume, cluster)) {
                break;
            }
            run = (struct fat_run){first_sector(volume, cluster), volume->cluster_sectors};
            cluster = next_cluster(volume, cluster);
        }
        if (!hold(volume, run.sector)) {
            return FAT_UNREADABLE;
        }
        for (const uint8_t *entry = volume->held; entry < volume->held + FAT_SECTOR_BYTES;
             entry += ENTRY_BYTES) {
            if (entry[0] == 0) {
                return FAT_ABSENT;
            }
            if (memcmp(entry, name, NAME_BYTES) == 0 && !(entry[ATTRIBUTES] & LABEL_OR_FOLDER)) {
                return follow(volume, entry, file);
            }
        }
        run = (struct fat_run){run.sector + 1, run.sectors - 1};
    }
    return FAT_ABSENT;
}

enum fat_result fat_find(fat_reader *read, void *context, const char *name, struct fat_file *file)
{
    struct volume volume = {.read = read, .context = context, .held_sector = UINT32_MAX};
    memset(file, 0, sizeof(*file));
    enum fat_result result = mount(&volume) ? search_root(&volume, name, file) : FAT_UNREADABLE;
    if (result != FAT_FOUND) {
        memset(file, 0, sizeof(*file));
    }
    return result;
}

struct fat_run fat_locate(const struct fat_file *file, uint32_t index)
{
    for (uint32_t i = 0; i < file->fragment_count; i++) {
        struct fat_run run = file->fragments[i];
        if (index < run.sectors) {
            return (struct fat_run){run.sector + index, run.sectors - index};
        }
        index -= run.sectors;
    }
    return (struct fat_run){0};
}

uint32_t fat_partition_start(const uint8_t *master_boot_record, uint32_t partition)
{
    return number(master_boot_record,
                  PARTITION_TABLE + partition * PARTITION_BYTES + PARTITION_START, 4);
}
