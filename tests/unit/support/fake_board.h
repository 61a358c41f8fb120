/*
 * x86/access.h as a board made of plain memory, with a clock that moves a microsecond an access.
 * A test adds behaviour through the two hooks. Include it in one file of a test program.
 */
#pragma once

#include "board/acpi.h"
#include "board/pci.h"
#include "unit.h"
#include "x86/access.h"

#include <stdlib.h>
#include <string.h>

enum fake_space { PORTS, MEMORY, CONFIG };

#define FAKE_RAM_BYTES (2 * MIB)
#define FAKE_TABLES_ADDRESS MIB
#define FAKE_RSDP_ADDRESS 0xf0010
#define FAKE_XSDT_ADDRESS 0x80000
#define FAKE_RSDT_ADDRESS 0x81000

struct fake_write {
    enum fake_space space;
    uint64_t at;
    uint32_t value;
};

struct fake_window {
    uint64_t address, bytes;
    uint8_t *memory;
};

static struct fake_board {
    /* The first may change the value read. The second returns true if it took the write. */
    void (*on_read)(enum fake_space space, uint64_t at, uint32_t *value);
    bool (*on_write)(enum fake_space space, uint64_t at, uint32_t value);
    uint64_t ns, ticks;
    uint32_t mhz;
    uint8_t ports[0x10004];
    struct fake_window windows[8], functions[16];
    uint32_t window_count, function_count;
    struct fake_write writes[256]; /* the first ones */
    uint32_t write_count, config_reads, write_backs;
    uint32_t table_count, next_table;
} fake;

static inline void fake_wait_us(uint64_t us)
{
    fake.ns += us * 1000;
    fake.ticks += us * fake.mhz;
}

/* Its own allocation, so that ASan sees a step past its end. */
static inline uint8_t *fake_add_memory(uint64_t address, uint64_t bytes)
{
    fake.windows[fake.window_count] = (struct fake_window){address, bytes, calloc(1, bytes)};
    return fake.windows[fake.window_count++].memory;
}

static inline uint8_t *fake_find(const struct fake_window *windows, uint32_t count, uint64_t at,
                                 uint64_t bytes)
{
    for (uint32_t i = 0; i < count; i++) {
        if (at >= windows[i].address && bytes <= windows[i].bytes &&
            at - windows[i].address <= windows[i].bytes - bytes) {
            return windows[i].memory + (at - windows[i].address);
        }
    }
    return NULL;
}

static inline uint8_t *fake_cell(enum fake_space space, uint64_t at, uint32_t bytes)
{
    return space == PORTS    ? &fake.ports[at]
           : space == MEMORY ? fake_find(fake.windows, fake.window_count, at, bytes)
                             : fake_find(fake.functions, fake.function_count, at, bytes);
}

static inline uint32_t fake_get(enum fake_space space, uint64_t at, uint32_t bytes)
{
    uint32_t value = 0;
    const uint8_t *cell = fake_cell(space, at, bytes);
    memcpy(&value, cell != NULL ? cell : (const uint8_t *)"\xff\xff\xff\xff", bytes);
    return value;
}

static inline void fake_set(enum fake_space space, uint64_t at, uint32_t bytes, uint64_t value)
{
    uint8_t *cell = fake_cell(space, at, bytes);
    if (cell != NULL) {
        memcpy(cell, &value, bytes);
    }
}

static inline uint32_t fake_read(enum fake_space space, uint64_t at, uint32_t bytes)
{
    fake_wait_us(1);
    uint32_t value = fake_get(space, at, bytes);
    if (fake.on_read != NULL) {
        fake.on_read(space, at, &value);
    }
    return value & UINT32_MAX >> (32 - 8 * bytes);
}

/* With no hook, nothing answers at a port that the test has not filled. */
static inline void fake_write(enum fake_space space, uint64_t at, uint32_t bytes, uint32_t value)
{
    fake_wait_us(1);
    value &= UINT32_MAX >> (32 - 8 * bytes);
    if (fake.write_count < COUNT_OF(fake.writes)) {
        fake.writes[fake.write_count++] = (struct fake_write){space, at, value};
    }
    bool floating = space == PORTS && fake_get(space, at, bytes) == UINT32_MAX >> (32 - 8 * bytes);
    if ((fake.on_write == NULL || !fake.on_write(space, at, value)) && !floating) {
        fake_set(space, at, bytes, value);
    }
}

static inline uint64_t fake_address_of(volatile void *pointer)
{
    for (uint32_t i = 0; i < fake.window_count; i++) {
        uintptr_t offset = (uintptr_t)pointer - (uintptr_t)fake.windows[i].memory;
        if (offset < fake.windows[i].bytes) {
            return fake.windows[i].address + offset;
        }
    }
    abort();
}

uint32_t port_read(uint16_t port, uint32_t bytes)
{
    return fake_read(PORTS, port, bytes);
}

void port_write(uint16_t port, uint32_t bytes, uint32_t value)
{
    fake_write(PORTS, port, bytes, value);
}

uint32_t pci_read(uint32_t address, uint32_t bytes)
{
    fake.config_reads++;
    return fake_read(CONFIG, address, bytes);
}

void pci_write(uint32_t address, uint32_t bytes, uint32_t value)
{
    fake_write(CONFIG, address, bytes, value);
}

uint32_t mmio_read(volatile void *address, uint32_t bytes)
{
    return fake_read(MEMORY, fake_address_of(address), bytes);
}

void mmio_write(volatile void *address, uint32_t bytes, uint32_t value)
{
    fake_write(MEMORY, fake_address_of(address), bytes, value);
}

void *physical_map(uint64_t address, uint64_t bytes)
{
    return fake_find(fake.windows, fake.window_count, address, bytes);
}

uint64_t ticks_now(void)
{
    fake_wait_us(1);
    return fake.ticks;
}

void caches_write_back(void)
{
    fake.write_backs++;
}

/* Gives the function's pci_address(). */
static inline uint32_t fake_add_function(uint32_t address, uint16_t vendor, uint16_t device,
                                         uint32_t class_and_revision)
{
    fake.functions[fake.function_count++] = (struct fake_window){address, 256, calloc(1, 256)};
    fake_set(CONFIG, address, 4, (uint32_t)device << 16 | vendor);
    fake_set(CONFIG, address + 8, 4, class_and_revision);
    fake_set(CONFIG, address + 0x0e, 1, 0x80);
    pci_forget();
    return address;
}

static inline void poke(uint64_t address, uint32_t bytes, uint64_t value)
{
    fake_set(MEMORY, address, bytes, value);
}

static inline void poke_bytes(uint64_t address, const char *bytes, size_t count)
{
    memcpy(physical_map(address, count), bytes, count);
}

#define POKE_TEXT(address, literal) poke_bytes(address, literal, sizeof(literal) - 1)

static inline void poke_register(uint64_t address, uint8_t space, uint8_t access, uint64_t at)
{
    poke(address, 1, space);
    poke(address + 3, 1, access);
    poke(address + 4, 8, at);
}

static inline void poke_checksum(uint64_t address, uint32_t bytes, uint32_t offset)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < bytes; i++) {
        sum += i != offset ? fake_get(MEMORY, address + i, 1) : 0;
    }
    poke(address + offset, 1, 0 - sum);
}

static inline void fake_seal_table(uint64_t address)
{
    poke_checksum(address, fake_get(MEMORY, address + 4, 4), 9);
}

static inline uint64_t fake_add_table(const char *signature, uint32_t length)
{
    uint64_t address = FAKE_TABLES_ADDRESS + fake.next_table;
    fake.next_table += length;
    poke_bytes(address, signature, 4);
    poke(address + 4, 4, length);
    poke(FAKE_XSDT_ADDRESS + 36 + 8 * fake.table_count, 8, address);
    poke(FAKE_RSDT_ADDRESS + 36 + 4 * fake.table_count++, 4, address);
    return address;
}

/* Seals the tables, lists them in an XSDT and an RSDT, and lets the code under test find them. */
static inline void fake_publish_tables(void)
{
    for (uint32_t i = 0; i < fake.table_count; i++) {
        fake_seal_table(fake_get(MEMORY, FAKE_RSDT_ADDRESS + 36 + 4 * i, 4));
    }
    POKE_TEXT(FAKE_XSDT_ADDRESS, "XSDT");
    poke(FAKE_XSDT_ADDRESS + 4, 4, 36 + 8 * fake.table_count);
    fake_seal_table(FAKE_XSDT_ADDRESS);
    POKE_TEXT(FAKE_RSDT_ADDRESS, "RSDT");
    poke(FAKE_RSDT_ADDRESS + 4, 4, 36 + 4 * fake.table_count);
    fake_seal_table(FAKE_RSDT_ADDRESS);
    POKE_TEXT(FAKE_RSDP_ADDRESS, "RSD PTR ?ALASKA\2");
    poke(FAKE_RSDP_ADDRESS + 16, 4, FAKE_RSDT_ADDRESS);
    poke(FAKE_RSDP_ADDRESS + 20, 4, 36);
    poke(FAKE_RSDP_ADDRESS + 24, 8, FAKE_XSDT_ADDRESS);
    poke_checksum(FAKE_RSDP_ADDRESS, 20, 8);
    poke_checksum(FAKE_RSDP_ADDRESS, 36, 32);
    assert_true(acpi_open(0));
}

/* An empty board at 3 GHz. It fits cmocka as a set-up function. */
static inline int fake_reset(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < fake.window_count; i++) {
        free(fake.windows[i].memory);
    }
    for (uint32_t i = 0; i < fake.function_count; i++) {
        free(fake.functions[i].memory);
    }
    fake = (struct fake_board){.mhz = 3000, .ticks = 1};
    memset(fake.ports, 0xff, sizeof(fake.ports));
    fake_add_memory(0, FAKE_RAM_BYTES);
    pci_forget();
    acpi_open(0);
    return 0;
}

#define BOARD_TEST(name) static void name(__attribute__((unused)) void **state)
