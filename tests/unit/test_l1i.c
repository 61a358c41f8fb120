#include "support/loop_rig.h"
#include "support/unit.h"

#include <Zydis/Zydis.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t article[] = {0x33, 0xc9, 0x33, 0xd2, 0x3b, 0xc2};

static const struct loop *l1i(void)
{
    return loop_by_id(LOOP_L1I);
}

static struct loop_run *written(uint64_t seed, uint32_t round)
{
    struct loop_run *run = rig_open(LOOP_L1I, rig_setup(seed));
    l1i()->start(run, LOOP_READ_ONLY, round);
    rig_clean_passes(LOOP_L1I, run, 1);
    assert_int_equal(run->work, 0);
    return run;
}

static ZydisDisassembledInstruction decoded(ZydisMachineMode mode, const uint8_t *code,
                                            const uint8_t *end)
{
    ZydisDisassembledInstruction instruction;
    assert_true(ZYAN_SUCCESS(ZydisDisassembleIntel(mode, 0, code, end - code, &instruction)));
    return instruction;
}

static void the_code_is_the_same_in_both_modes_and_all_of_it_counts(void **state)
{
    (void)state;
    struct loop_run *run = written(1, 0);
    const uint8_t *end = run->setup.buffer + run->setup.bytes;
    uint64_t instructions = 0;
    for (const uint8_t *code = run->setup.buffer; code < end; instructions++) {
        ZydisDisassembledInstruction wide = decoded(ZYDIS_MACHINE_MODE_LONG_64, code, end);
        assert_string_equal(wide.text, decoded(ZYDIS_MACHINE_MODE_LEGACY_32, code, end).text);
        assert_null(strchr(wide.text, '['));
        code += wide.info.length;
        assert_int_equal(wide.info.mnemonic == ZYDIS_MNEMONIC_RET, code == end);
    }
    rig_clean_passes(LOOP_L1I, run, 1);
    assert_int_equal(run->work, 8 * (instructions - 1));
    assert_true(instructions > run->setup.bytes / 3);
    rig_close(run);
}

static void the_generator_knows_the_answer_for_any_seed(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct loop_run *run = written(seed, seed % 4);
        rig_clean_passes(LOOP_L1I, run, 2);
        assert_true(l1i()->audit(run));
        rig_close(run);
    }
}

static void a_flip_in_memory_is_found_by_the_audit_and_then_mended(void **state)
{
    (void)state;
    struct loop_run *run = written(2, 0);
    uint8_t *constant = memchr(run->setup.buffer + 8 * KIB, 0x87, 4 * KIB);
    *constant ^= 0x10;
    assert_int_equal(rig_pass(LOOP_L1I, run), LOOP_MISMATCH);
    assert_null(run->mismatch.word);
    assert_false(run->mismatch.twins_disagree);
    assert_false(l1i()->retry(run));

    assert_false(l1i()->audit(run));
    assert_ptr_equal(run->mismatch.word, (uintptr_t)constant / 8 * 8);
    assert_int_equal(run->mismatch.expected ^ run->mismatch.actual,
                     UINT64_C(0x10) << (uintptr_t)constant % 8 * 8);
    rig_clean_passes(LOOP_L1I, run, 3);
    assert_int_equal(*constant, 0x87);
    rig_close(run);
}

static sigjmp_buf after_trap;
static void *volatile trap_address;

static void on_trap(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    trap_address = info->si_addr;
    siglongjmp(after_trap, 1);
}

static void the_articles_flip_faults_at_the_articles_address(void **state)
{
    (void)state;
    struct loop_run *run = written(3, 0);
    uint8_t *code = memmem(run->setup.buffer, run->setup.bytes, article, sizeof article);
    assert_non_null(code);
    struct sigaction before;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO},
              &before);
    code[1] ^= BIT(6);
    if (sigsetjmp(after_trap, 1) == 0) {
        l1i()->slice(run);
    }
    sigaction(SIGSEGV, &before, NULL);
    assert_int_equal((uint32_t)(uintptr_t)trap_address, 0xc23bd2ba);

    code[1] ^= BIT(6);
    assert_true(l1i()->audit(run));
    assert_true(l1i()->retry(run));
    rig_close(run);
}

static size_t bytes_for(uint32_t cache_bytes, uint32_t trace_uops, uint32_t sharers)
{
    struct loop_setup setup = {.cpu.caches[CACHE_L1I].bytes = cache_bytes,
                               .cpu.trace_cache_uops = trace_uops,
                               .sharers[CACHE_L1I] = sharers};
    struct loop_needs needs = l1i()->needs(&setup);
    return needs.missing != NULL ? 0 : needs.bytes;
}

static void the_code_fits_its_share_of_the_cache(void **state)
{
    (void)state;
    assert_int_equal(bytes_for(8 * KIB, 0, 1), 4 * KIB);
    assert_int_equal(bytes_for(32 * KIB, 0, 1), 28 * KIB);
    assert_int_equal(bytes_for(32 * KIB, 0, 2), 12 * KIB);
    assert_int_equal(bytes_for(0, 12 * KIB, 1), 48 * KIB);
    assert_int_equal(bytes_for(0, 0, 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_code_is_the_same_in_both_modes_and_all_of_it_counts),
        cmocka_unit_test(the_generator_knows_the_answer_for_any_seed),
        cmocka_unit_test(a_flip_in_memory_is_found_by_the_audit_and_then_mended),
        cmocka_unit_test(the_articles_flip_faults_at_the_articles_address),
        cmocka_unit_test(the_code_fits_its_share_of_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
