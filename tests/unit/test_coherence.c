#include "support/loop_rig.h"
#include "support/unit.h"

#include <pthread.h>
#include <string.h>

#define LIVE_WORDS 512u
#define WORDS_IN_LINE 8u
#define CORES 3u

static alignas(64) uint64_t shared[LOOP_SHARED_BYTES / 8];
static struct loop_run *cores[CORES];

static int open_cores(void **state)
{
    (void)state;
    memset(shared, 0, sizeof(shared));
    for (uint32_t rank = 0; rank < CORES; rank++) {
        struct loop_setup setup = rig_setup(rank);
        setup.rank = rank;
        setup.peers = CORES;
        setup.shared = (uint8_t *)shared;
        cores[rank] = rig_open(LOOP_COHERENCE, setup);
        loop_by_id(LOOP_COHERENCE)->start(cores[rank], LOOP_REWRITING, 0);
    }
    return 0;
}

static int close_cores(void **state)
{
    (void)state;
    for (uint32_t rank = 0; rank < CORES; rank++) {
        rig_close(cores[rank]);
    }
    return 0;
}

static uint64_t work_of_a_clean_pass(struct loop_run *run)
{
    uint64_t before = run->work;
    rig_clean_passes(LOOP_COHERENCE, run, 1);
    return run->work - before;
}

static void *count_mismatches(void *run)
{
    uintptr_t mismatches = 0;
    for (uint32_t pass = 0; pass < 2000; pass++) {
        mismatches += rig_pass(LOOP_COHERENCE, run) == LOOP_MISMATCH;
    }
    return (void *)mismatches;
}

static void test_cores_that_race_find_nothing(void **state)
{
    (void)state;
    pthread_t threads[CORES];
    for (uint32_t rank = 0; rank < CORES; rank++) {
        assert_int_equal(pthread_create(&threads[rank], NULL, count_mismatches, cores[rank]), 0);
    }
    for (uint32_t rank = 0; rank < CORES; rank++) {
        void *mismatches;
        pthread_join(threads[rank], &mismatches);
        assert_null(mismatches);
        assert_true(cores[rank]->work > 0);
    }
}

static void flip_and_expect_one_report(uint32_t index, uint32_t bit)
{
    struct loop_run *finder = cores[index % CORES];
    uint64_t good = shared[index];
    shared[index] ^= BIT(bit);
    assert_int_equal(rig_pass(LOOP_COHERENCE, finder), LOOP_MISMATCH);
    assert_ptr_equal(finder->mismatch.word, &shared[index]);
    assert_int_equal(finder->mismatch.expected, good);
    assert_int_equal(finder->mismatch.actual, good ^ BIT(bit));
    assert_int_equal(shared[index], good ^ BIT(bit));
    for (uint32_t turn = 1; turn <= CORES; turn++) {
        rig_clean_passes(LOOP_COHERENCE, cores[(index + turn) % CORES], 1);
    }
}

static void test_a_flip_in_any_word_is_reported_by_one_core(void **state)
{
    (void)state;
    flip_and_expect_one_report(0, 5);
    uint64_t full_pass = work_of_a_clean_pass(cores[1]);
    for (uint32_t index = 0; index < LIVE_WORDS; index++) {
        flip_and_expect_one_report(index, (index / WORDS_IN_LINE + index % WORDS_IN_LINE) % 64);
    }
    rig_clean_passes(LOOP_COHERENCE, cores[1], 1);
    assert_int_equal(work_of_a_clean_pass(cores[1]), full_pass);
}

static void test_a_core_that_stops_with_a_line_holds_nobody_up(void **state)
{
    (void)state;
    uint64_t full_pass = work_of_a_clean_pass(cores[0]);
    shared[WORDS_IN_LINE + 3] ^= 1;
    assert_int_equal(rig_pass(LOOP_COHERENCE, cores[1]), LOOP_MISMATCH);
    assert_int_equal(work_of_a_clean_pass(cores[0]), full_pass / 64 * 63);

    loop_by_id(LOOP_COHERENCE)->start(cores[1], LOOP_REWRITING, 1);
    rig_clean_passes(LOOP_COHERENCE, cores[1], 1);
    assert_int_equal(work_of_a_clean_pass(cores[0]), full_pass);
}

static void test_a_whole_line_from_the_past_is_caught(void **state)
{
    (void)state;
    uint64_t old[WORDS_IN_LINE];
    rig_clean_passes(LOOP_COHERENCE, cores[0], 1);
    memcpy(old, shared, sizeof(old));
    rig_clean_passes(LOOP_COHERENCE, cores[0], 1);
    memcpy(shared, old, sizeof(old));
    assert_int_equal(rig_pass(LOOP_COHERENCE, cores[0]), LOOP_MISMATCH);
    assert_string_equal(cores[0]->mismatch.check, "stale line");
    rig_clean_passes(LOOP_COHERENCE, cores[0], 2);
}

#define WITH_CORES(test) cmocka_unit_test_setup_teardown(test, open_cores, close_cores)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CORES(test_cores_that_race_find_nothing),
        WITH_CORES(test_a_flip_in_any_word_is_reported_by_one_core),
        WITH_CORES(test_a_core_that_stops_with_a_line_holds_nobody_up),
        WITH_CORES(test_a_whole_line_from_the_past_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
