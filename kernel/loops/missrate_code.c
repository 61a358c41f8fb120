/*
 * The code side of missrate. Each line is a chain of multiplies and a jump to the next. The chain
 * takes longer than L2 takes to deliver a line, so it sets the pace, hit or miss. Every step can be
 * undone, so an error lasts to the end, where the generator's answer exposes it.
 */
#include "loops/missrate.h"

#include "lib/memory.h"
#include "lib/random.h"
#include "loops/l1i_code.h"

/* Encodings, the same in 32-bit and 64-bit mode: Intel SDM volume 2, appendix A. */
#define XOR_EAX 0x35
#define JUMP 0xe9
#define RETURN 0xc3
#define BREAKPOINT 0xcc
#define WITH_OPERAND_BYTES 5u
#define LINE_MOST_BYTES 64u

static const uint8_t multiply_eax_by_ebx[] = {0x0f, 0xaf, 0xc3};
static const uint8_t swap_bytes_of_eax[] = {0x0f, 0xc8};

struct code_side {
    struct conflicts conflicts;
    uint32_t round;
    bool written, damaged;
    uint32_t inputs[CODE_CHAINS]; /* EAX, EBX, and three that have to come back unchanged */
    uint32_t answer;
};

_Static_assert(sizeof(struct code_side) <= sizeof(((struct loop_run *)0)->state), "state fits");

static struct code_side *side_of(struct loop_run *run)
{
    return (struct code_side *)run->state;
}

static uint8_t *line_at(struct loop_run *run, uint32_t index)
{
    const struct conflicts *conflicts = &side_of(run)->conflicts;
    return run->setup.buffer + (size_t)conflicts->lines[index] * conflicts->line_bytes;
}

void missrate_code_start(struct loop_run *run, uint32_t round)
{
    struct code_side *side = side_of(run);
    *side = (struct code_side){.round = round};
    conflicts_lay_out(&run->setup, &side->conflicts);
    uint64_t random = run->setup.seed;
    for (uint32_t i = 0; i < CODE_CHAINS; i++) {
        side->inputs[i] = (uint32_t)random_next(&random) | 1;
    }
}

static uint8_t *put(uint8_t *code, const void *bytes, size_t count)
{
    return (uint8_t *)memcpy(code, bytes, count) + count;
}

static uint8_t *put_with_operand(uint8_t *code, uint8_t opcode, uint32_t operand)
{
    *code = opcode;
    return put(code + 1, &operand, sizeof(operand));
}

/* Makes one line's bytes in `code`, and returns what they make of `value`. */
static uint32_t generate(struct loop_run *run, uint32_t index, uint8_t *code, uint32_t value)
{
    const struct code_side *side = side_of(run);
    uint32_t operand = (uint32_t)random_mix(run->setup.seed + index) ^ -(side->round % 2);
    const uint8_t *jump = code + side->conflicts.line_bytes - WITH_OPERAND_BYTES;
    memset(code, BREAKPOINT, side->conflicts.line_bytes);

    uint8_t *next = put_with_operand(code, XOR_EAX, operand);
    next = put(next, swap_bytes_of_eax, sizeof(swap_bytes_of_eax));
    value = __builtin_bswap32(value ^ operand);
    while (next + sizeof(multiply_eax_by_ebx) <= jump) {
        next = put(next, multiply_eax_by_ebx, sizeof(multiply_eax_by_ebx));
        value *= side->inputs[1];
    }
    if (index + 1 == side->conflicts.count) {
        *next = RETURN;
    } else {
        const uint8_t *after_jump = line_at(run, index) + (next - code) + WITH_OPERAND_BYTES;
        put_with_operand(next, JUMP, (uint32_t)(line_at(run, index + 1) - after_jump));
    }
    return value;
}

static void write_code(struct loop_run *run)
{
    struct code_side *side = side_of(run);
    memset(run->setup.buffer, BREAKPOINT, run->setup.bytes);
    side->answer = side->inputs[0];
    for (uint32_t index = 0; index < side->conflicts.count; index++) {
        side->answer = generate(run, index, line_at(run, index), side->answer);
    }
    side->written = true;
}

static bool code_answers(struct loop_run *run, struct loop_mismatch *mismatch)
{
    const struct code_side *side = side_of(run);
    uint32_t chains[CODE_CHAINS];
    memcpy(chains, side->inputs, sizeof(chains));
    l1i_run(chains, line_at(run, 0));
    for (uint32_t i = 0; i < CODE_CHAINS; i++) {
        uint32_t expected = i == 0 ? side->answer : side->inputs[i];
        if (chains[i] != expected) {
            *mismatch = (struct loop_mismatch){
                .expected = expected, .actual = chains[i], .check = "known answer"};
            return false;
        }
    }
    return true;
}

/* After a mismatch the code stays for retry and audit, and the next slice writes it again. */
enum loop_status missrate_code_slice(struct loop_run *run)
{
    struct code_side *side = side_of(run);
    if (side->damaged) {
        missrate_code_start(run, side->round);
    }
    if (!side->written) {
        write_code(run);
        return LOOP_PASS_DONE;
    }
    for (uint32_t round = 0; round < MISSRATE_ROUNDS; round++) {
        side->damaged = !code_answers(run, &run->mismatch);
        if (side->damaged) {
            return LOOP_MISMATCH;
        }
        run->accesses += side->conflicts.count;
        run->work += side->conflicts.count * side->conflicts.line_bytes;
    }
    return LOOP_PASS_DONE;
}

bool missrate_code_retry(struct loop_run *run)
{
    struct loop_mismatch ignored;
    return !side_of(run)->written || code_answers(run, &ignored);
}

bool missrate_code_audit(struct loop_run *run)
{
    const struct code_side *side = side_of(run);
    for (uint32_t index = 0; side->written && index < side->conflicts.count; index++) {
        uint64_t clean[LINE_MOST_BYTES / 8];
        generate(run, index, (uint8_t *)clean, 0);
        const uint64_t *words = (const uint64_t *)line_at(run, index);
        for (uint32_t i = 0; i < side->conflicts.line_bytes / 8; i++) {
            uint64_t actual = words[i];
            if (actual != clean[i]) {
                run->mismatch = (struct loop_mismatch){.expected = clean[i],
                                                       .actual = actual,
                                                       .word = &words[i],
                                                       .check = "code as data"};
                return false;
            }
        }
    }
    return true;
}
