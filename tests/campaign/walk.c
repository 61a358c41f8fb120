#include "walk.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/random.h"

#define TOUR_PASSES 2u /* the one that writes, and one that checks */
#define PHASES 2u
#define MOST_PARTS 16u
#define MOST_DEAD_IN_A_ROW 200u
#define TRIALS_PER_CONTROL 10u

/* An inner loop that runs in one phase. */
struct part {
    struct tracee *tracee;
    struct snapshot *ready;
    struct region region;
    uint32_t turns;
};

struct parts {
    struct part each[MOST_PARTS];
    uint32_t count;
    uint32_t code_bytes;
    uint32_t most_turns;
};

static void start_tour(const struct part *part)
{
    tracee_restore(part->tracee, part->ready);
    tracee_allow_passes(part->tracee, TOUR_PASSES);
}

static void add_if_run(struct parts *parts, struct part part, struct region region)
{
    start_tour(&part);
    uint32_t left = parts->most_turns;
    enum stop stop = tracee_run_to(part.tracee, region.top, &left);
    if (stop != STOP_ARRIVED && stop != STOP_PASSES_DONE) {
        errx(2, "%s reported a fault though nothing was flipped", part.tracee->order.name);
    }
    part.region = region;
    part.turns = parts->most_turns - left;
    if (part.turns == 0) {
        free(region.places);
    } else if (parts->count == MOST_PARTS) {
        errx(2, "%s has more than %u inner loops", part.tracee->order.name, MOST_PARTS);
    } else {
        parts->each[parts->count++] = part;
        parts->code_bytes += region.bytes;
    }
}

/* The NAME_end of a symbol NAME_begin, or 0. */
static uint32_t end_mark(const struct program *program, const char *name)
{
    const char *suffix = strrchr(name, '_');
    if (suffix == NULL || strcmp(suffix, "_begin") != 0) {
        return 0;
    }
    char end[128];
    snprintf(end, sizeof end, "%.*s_end", (int)(suffix - name), name);
    return program_find(program, end);
}

static void find_parts(struct parts *parts, struct part part)
{
    const struct tracee *tracee = part.tracee;
    for (size_t i = 0; i < tracee->program->symbol_count; i++) {
        struct symbol begin = tracee->program->symbols[i];
        uint32_t end = end_mark(tracee->program, begin.name);
        if (end != 0) {
            add_if_run(parts, part, code_marked(tracee, begin.name, begin.address, end));
        }
    }
    start_tour(&part);
    if (tracee->order.generated_code.bytes != 0) {
        add_if_run(parts, part, code_generated(tracee));
    }
}

/* Some generated code has no data but itself. */
static bool has_data(const struct order *order)
{
    return order->generated_code.bytes == 0 || order->data[AREA_STATE].bytes != 0;
}

/* Early in a fill almost nothing is live. The flips that are owed then come at a later turn. */
static void catch_up(struct trial *trial, enum target target, uint32_t goal)
{
    for (uint32_t dead = 0; trial->tally->flips[target] < goal && dead < MOST_DEAD_IN_A_ROW;) {
        dead = trial_run(trial, target) ? 0 : dead + 1;
    }
}

static void walk_part(const struct part *part, uint32_t flips, struct trial trial)
{
    start_tour(part);
    uint32_t flips_before = trial.tally->flips[TARGET_CODE];
    uint32_t turn = 0;
    for (uint32_t flip = 0; flip < flips; flip++) {
        uint32_t jitter = random_below(trial.random, part->turns);
        uint32_t next_turn = (uint32_t)(((uint64_t)flip * part->turns + jitter) / flips);
        uint32_t times = next_turn - turn + 1;
        if (tracee_run_to(part->tracee, part->region.top, &times) != STOP_ARRIVED) {
            errx(2, "%s does not run the same way twice", part->tracee->order.name);
        }
        turn = next_turn;
        tracee_save(part->tracee, &trial.moment);
        enum target first = has_data(&part->tracee->order) ? TARGET_DATA : TARGET_REGISTERS;
        for (enum target target = first; target < TARGETS; target++) {
            catch_up(&trial, target, flips_before + flip + 1);
        }
        if (flip % TRIALS_PER_CONTROL == 0) {
            trial_control(&trial);
        }
    }
    free(trial.moment.arena);
}

struct tally walk_loop(const struct campaign *campaign, const struct program *program,
                       struct order order)
{
    struct tracee tracees[PHASES];
    struct snapshot ready[PHASES] = {0};
    struct parts parts = {.most_turns = campaign->most_turns};
    for (order.phase = 0; order.phase < PHASES; order.phase++) {
        struct part part = {.tracee = &tracees[order.phase], .ready = &ready[order.phase]};
        tracee_start(part.tracee, program, order);
        if (part.tracee->order.path[0] != '\0') {
            tracee_save(part.tracee, part.ready);
            find_parts(&parts, part);
        }
    }
    if (parts.count == 0) {
        errx(2, "%s has no marked inner loop", tracees[0].order.name);
    }

    /* Each part gets flips by its length, so that every bit of code is as likely as any other. */
    struct tally tally = {0};
    uint64_t random = random_mix(campaign->seed) + order.loop * LEVELS + order.level;
    uint64_t bytes_so_far = 0;
    for (struct part *part = parts.each; part < parts.each + parts.count; part++) {
        bytes_so_far += part->region.bytes;
        uint32_t flips =
            campaign->flips * bytes_so_far / parts.code_bytes - tally.flips[TARGET_CODE];
        walk_part(part, flips,
                  (struct trial){.tracee = part->tracee,
                                 .region = &part->region,
                                 .widths = liveness_widths(part->tracee, &part->region),
                                 .random = &random,
                                 .tally = &tally,
                                 .verbose = campaign->verbose});
        free(part->region.places);
    }
    for (uint32_t phase = 0; phase < PHASES; phase++) {
        tracee_end(&tracees[phase]);
        free(ready[phase].arena);
    }
    return tally;
}
