#include "sweep/assign.h"

#include "lib/memory.h"

/* An emulator has no caches to outgrow, and a larger buffer would only make a pass slow. */
#define MOST_EMULATED_BYTES (2 * MIB)

static void pick_team(const struct step *step, struct team *team)
{
    team->count = 0;
    FOR_EACH_PROCESSOR (processor) {
        if (step->core == ALL_CORES ? processor->chosen : processor->core == step->core) {
            team->cores[team->count++] = (uint16_t)processor->core;
        }
    }
}

static uint32_t count_sharers(const struct cpu_identity *cpu, enum cache_level level,
                              const struct team *team)
{
    uint32_t shift = cpu->caches[level].apic_shift, sharers = 0;
    for (uint32_t i = 0; i < team->count; i++) {
        sharers +=
            machine.processors[team->cores[i]]->cpu.apic_id >> shift == cpu->apic_id >> shift;
    }
    return sharers;
}

static void fill_setup(const struct step *step, const struct team *team, uint32_t rank)
{
    struct processor *processor = machine.processors[team->cores[rank]];
    struct loop_setup *setup = &processor->setup;
    memset(setup, 0, sizeof(*setup));
    setup->cpu = processor->cpu;
    setup->cpu.has = machine.common_features;
    for (enum cache_level level = 0; level < CACHE_LEVELS; level++) {
        setup->sharers[level] = count_sharers(&processor->cpu, level, team);
    }
    setup->seed = step->seed;
    setup->miss_percent = step->workload.miss_percent;
    setup->miss_code = step->workload.miss_code;
    setup->hold_level = step->workload.hold_level;
    setup->rank = rank;
    setup->peers = team->count;
    setup->shared = machine.shared;
    setup->reference = machine.references[step->workload.loop];
    processor->needs = loop_by_id(step->workload.loop)->needs(setup);
}

/* Drops the cores that cannot run the loop, such as those without the cache that it names. */
static const char *settle_team(const struct step *step, struct team *team)
{
    const char *why = "the core is offline";
    for (uint32_t before = 0; before != team->count;) {
        before = team->count;
        for (uint32_t rank = 0; rank < before; rank++) {
            fill_setup(step, team, rank);
        }
        team->count = 0;
        for (uint32_t rank = 0; rank < before; rank++) {
            const char *missing = machine.processors[team->cores[rank]]->needs.missing;
            why = missing != NULL ? missing : why;
            team->cores[team->count] = team->cores[rank];
            team->count += missing == NULL;
        }
    }
    return team->count == 0 ? why : NULL;
}

static const char *share_arena(const struct team *team)
{
    size_t slot = (size_t)align_down(machine.arena.bytes / team->count, PAGE_BYTES);
    size_t whole_pages = (size_t)align_down(slot, machine.arena_page_bytes);
    uint8_t *next = machine.arena.start;
    for (uint32_t i = 0; i < team->count; i++) {
        struct processor *processor = machine.processors[team->cores[i]];
        const struct loop_needs *needs = &processor->needs;
        if (needs->least_bytes > slot) {
            return "there is too little RAM for its buffer";
        }
        /* Large pages keep the TLB out of the test. They are given up only for lack of RAM. */
        size_t room = whole_pages >= MAX(needs->least_bytes, 1) ? whole_pages : slot;
        size_t bytes = MIN(needs->bytes, room);
        if (machine.emulated && !machine.under_os) {
            bytes = MIN(bytes, MAX(needs->least_bytes, MOST_EMULATED_BYTES));
        }
        size_t mapped = (size_t)align_up(bytes, machine.arena_page_bytes);
        processor->setup.bytes = bytes;
        processor->setup.buffer = bytes == 0 ? NULL : next;
        processor->mapped_bytes = MIN(mapped, room);
        next += processor->mapped_bytes;
    }
    return NULL;
}

const char *assign_step(const struct step *step, struct team *team)
{
    pick_team(step, team);
    const char *why = settle_team(step, team);
    return why != NULL ? why : share_arena(team);
}
