/*
 * Finds where a file in the root folder of a FAT12, FAT16 or FAT32 volume lies. It never writes:
 * callers overwrite a file's own sectors, so that the file system cannot be left half changed.
 */
#pragma once

#include "lib/base.h"

#define FAT_SECTOR_BYTES 512
#define FAT_FRAGMENTS 64

/* Reads one sector, counted from the start of the volume. */
typedef bool fat_reader(void *context, uint32_t sector, uint8_t *bytes);

struct fat_file {
    uint32_t bytes;
    bool read_only;
    uint32_t fragment_count;
    struct fat_run {
        uint32_t sector, sectors;
    } fragments[FAT_FRAGMENTS];
};

enum fat_result { FAT_FOUND, FAT_ABSENT, FAT_UNREADABLE, FAT_FRAGMENTED };

/* `name` is as a folder entry has it: "SUMMARY TXT". Unless it is found, `file` is empty. */
enum fat_result fat_find(fat_reader *read, void *context, const char *name, struct fat_file *file);

/* Where the file's sector `index` is, and how many follow it there; none past the last cluster. */
struct fat_run fat_locate(const struct fat_file *file, uint32_t index);

/* The first sector of partition 0 to 3 in a master boot record; 0 if there is none. */
uint32_t fat_partition_start(const uint8_t *master_boot_record, uint32_t partition);
