#include "loops/conflicts.h"
#include "support/cache_model.h"
#include "support/loop_rig.h"
#include "support/unit.h"

static const struct cache shapes[] = {
    {.bytes = 8 * KIB, .ways = 2, .line_bytes = 32},  /* Pentium Pro */
    {.bytes = 16 * KIB, .ways = 4, .line_bytes = 32}, /* Pentium II */
    {.bytes = 8 * KIB, .ways = 4, .line_bytes = 64},  /* Pentium 4 */
    {.bytes = 64 * KIB, .ways = 2, .line_bytes = 64}, /* K7 */
    {.bytes = 32 * KIB, .ways = 8, .line_bytes = 64}, /* Skylake, Zen 3 */
};

static struct loop_setup setup_for(struct cache shape, uint32_t percent, bool code)
{
    struct loop_setup setup = rig_setup(percent);
    setup.cpu.caches[CACHE_L1D] = setup.cpu.caches[CACHE_L1I] = shape;
    setup.miss_percent = percent;
    setup.miss_code = code;
    return setup;
}

static uint32_t modelled_miss_percent(const struct loop_run *run, const struct conflicts *conflicts)
{
    enum { WARM_ROUNDS = 4, ROUNDS = 8 };
    uint32_t misses = 0;
    for (uint32_t i = 0; i < (WARM_ROUNDS + ROUNDS) * conflicts->count; i++) {
        size_t offset = (size_t)conflicts->lines[i % conflicts->count] * conflicts->line_bytes;
        assert_in_range(offset, 0, run->setup.bytes - 1);
        bool missed = model_read((const uint64_t *)(run->setup.buffer + offset), NULL) != CACHE_L1D;
        misses += missed && i >= WARM_ROUNDS * conflicts->count;
    }
    return (100 * misses + ROUNDS * conflicts->count / 2) / (ROUNDS * conflicts->count);
}

static void test_the_model_misses_as_asked_with_the_same_footprint(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        for (uint32_t percent = 0; percent <= 100; percent += 10) {
            struct loop_run *run = rig_open(LOOP_MISSRATE, setup_for(shapes[i], percent, false));
            struct conflicts conflicts;
            conflicts_lay_out(&run->setup, &conflicts);
            assert_int_equal(conflicts.count, MIN(256, shapes[i].bytes / shapes[i].line_bytes / 2));
            for (enum replacement policy = REPLACE_LRU; policy <= REPLACE_TREE; policy++) {
                model_reset(&run->setup.cpu, policy);
                uint32_t found = modelled_miss_percent(run, &conflicts);
                assert_in_range(found + 3, percent, percent + 6);
            }
            rig_close(run);
        }
    }
}

static void flip_each_line(struct loop_setup setup, enum loop_phase phase)
{
    struct loop_run *run = rig_open(LOOP_MISSRATE, setup);
    struct conflicts conflicts;
    conflicts_lay_out(&setup, &conflicts);
    loop_by_id(LOOP_MISSRATE)->start(run, phase, 1);
    rig_clean_passes(LOOP_MISSRATE, run, 2);
    assert_int_equal(run->work, run->accesses * conflicts.line_bytes);
    assert_true(run->accesses > 0);

    uint32_t words = conflicts.line_bytes / 8;
    for (uint32_t i = 0; i < conflicts.count; i++) {
        /* The last line's first word is the very end of the walk. */
        uint32_t place = (conflicts.count - 1 - i) % words;
        uint64_t *word = (uint64_t *)run->setup.buffer + (size_t)conflicts.lines[i] * words + place;
        uint64_t good = *word;
        *word ^= BIT(i % 64);
        assert_int_equal(rig_pass(LOOP_MISSRATE, run), LOOP_MISMATCH);
        assert_ptr_equal(run->mismatch.word, word);
        assert_int_equal(run->mismatch.expected, good);
        assert_int_equal(run->mismatch.actual, good ^ BIT(i % 64));
        assert_int_equal(*word, run->mismatch.actual);
        rig_clean_passes(LOOP_MISSRATE, run, 2);
    }
    rig_close(run);
}

static void test_a_flip_in_any_data_line_is_reported_once(void **state)
{
    (void)state;
    flip_each_line(setup_for(shapes[1], 30, false), LOOP_REWRITING);
    flip_each_line(setup_for(shapes[4], 100, false), LOOP_REWRITING);
    flip_each_line(setup_for(shapes[4], 0, false), LOOP_READ_ONLY);
}

static void test_a_flip_in_the_layout_is_not_blamed_on_a_word(void **state)
{
    (void)state;
    struct loop_run *run = rig_open(LOOP_MISSRATE, setup_for(shapes[4], 50, false));
    loop_by_id(LOOP_MISSRATE)->start(run, LOOP_READ_ONLY, 0);
    rig_clean_passes(LOOP_MISSRATE, run, 2);
    run->state[offsetof(struct conflicts, lines[9])] ^= 1;
    assert_int_equal(rig_pass(LOOP_MISSRATE, run), LOOP_MISMATCH);
    assert_null(run->mismatch.word);
    rig_clean_passes(LOOP_MISSRATE, run, 3);
    rig_close(run);
}

static void test_a_flip_in_any_code_line_fails_the_answer_and_the_audit(void **state)
{
    (void)state;
    const struct loop *loop = loop_by_id(LOOP_MISSRATE);
    for (size_t shape = 1; shape <= 2; shape++) {
        struct loop_run *run = rig_open(LOOP_MISSRATE, setup_for(shapes[shape], 50, true));
        struct conflicts conflicts;
        conflicts_lay_out(&run->setup, &conflicts);
        loop->start(run, LOOP_READ_ONLY, shape);
        for (uint32_t i = 0; i < conflicts.count; i++) {
            rig_clean_passes(LOOP_MISSRATE, run, 2);
            assert_true(loop->retry(run) && loop->audit(run));
            uint8_t *line = run->setup.buffer + (size_t)conflicts.lines[i] * conflicts.line_bytes;
            line[1 + i % 4] ^= 1 << i % 8; /* the operand of its first instruction */
            assert_int_equal(rig_pass(LOOP_MISSRATE, run), LOOP_MISMATCH);
            assert_null(run->mismatch.word);
            assert_false(loop->retry(run));
            assert_false(loop->audit(run));
            assert_ptr_equal(run->mismatch.word, line);
        }
        rig_close(run);
    }
}

static void test_a_trace_cache_has_no_sets_to_crowd(void **state)
{
    (void)state;
    struct loop_setup setup = setup_for(shapes[2], 50, true);
    setup.cpu.caches[CACHE_L1I] = (struct cache){0};
    assert_non_null(loop_by_id(LOOP_MISSRATE)->needs(&setup).missing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_model_misses_as_asked_with_the_same_footprint),
        cmocka_unit_test(test_a_flip_in_any_data_line_is_reported_once),
        cmocka_unit_test(test_a_flip_in_the_layout_is_not_blamed_on_a_word),
        cmocka_unit_test(test_a_flip_in_any_code_line_fails_the_answer_and_the_audit),
        cmocka_unit_test(test_a_trace_cache_has_no_sets_to_crowd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
