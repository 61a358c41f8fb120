/*
 * The instructions are chosen so that every bit of them matters: no prefixes, no ADD (one flip
 * makes it an ADC, which often does the same), and only steps that can be undone.
 */
#include "loops/l1i_code.h"

#include "lib/memory.h"
#include "lib/random.h"

/* Encodings: Intel SDM volume 2, appendix A. */
#define OPCODE_IMMEDIATE 0x81
#define OPCODE_RETURN 0xc3
#define FORM_REGISTERS 0x01
#define FORM_EAX_IMMEDIATE 0x05
#define MOD_REGISTER 0xc0
#define REGISTERS_BYTES 2u
#define EAX_IMMEDIATE_BYTES 5u
#define IMMEDIATE_BYTES 6u

enum operation { SUB = 5, XOR = 6 };
enum chain { EAX, EBX, EBP, ESI, EDI };

static const uint8_t register_numbers[CODE_CHAINS] = {0, 3, 5, 6, 7};

struct writer {
    uint8_t *next;
    uint32_t instructions;
    struct code_model *model;
};

static void put(struct writer *writer, uint32_t value, uint32_t bytes)
{
    for (uint32_t i = 0; i < bytes; i++) {
        *writer->next++ = (uint8_t)(value >> (8 * i));
    }
}

static void apply(enum operation operation, uint32_t *chain, uint32_t operand)
{
    *chain = operation == SUB ? *chain - operand : *chain ^ operand;
}

static void with_register(struct writer *writer, enum operation operation, enum chain to,
                          enum chain from)
{
    put(writer, operation << 3 | FORM_REGISTERS, 1);
    put(writer, MOD_REGISTER | register_numbers[from] << 3 | register_numbers[to], 1);
    for (uint32_t i = 0; i < CODE_CASES; i++) {
        apply(operation, &writer->model->cases[i][to], writer->model->cases[i][from]);
    }
    writer->instructions++;
}

static void with_immediate(struct writer *writer, enum operation operation, enum chain to,
                           uint32_t immediate)
{
    if (to == EAX) {
        put(writer, operation << 3 | FORM_EAX_IMMEDIATE, 1);
    } else {
        put(writer, OPCODE_IMMEDIATE, 1);
        put(writer, MOD_REGISTER | operation << 3 | register_numbers[to], 1);
    }
    put(writer, immediate, sizeof immediate);
    for (uint32_t i = 0; i < CODE_CASES; i++) {
        apply(operation, &writer->model->cases[i][to], immediate);
    }
    writer->instructions++;
}

/*
 * The three instructions of the crash that Kris Kaspersky traced to the instruction cache, with
 * ECX as it was then. Those around them make their inputs and results count.
 */
static void article_run(struct writer *writer)
{
    enum { ECX_AT_CRASH = 0x87, INSTRUCTIONS = 10 };
    /* clang-format off */
    static const uint8_t code[] = {
        0x89, 0xf2,                  /* mov edx, esi */
        0x29, 0xd7,                  /* sub edi, edx */
        0xb9, ECX_AT_CRASH, 0, 0, 0, /* mov ecx, 0x87 */
        0x29, 0xcb,                  /* sub ebx, ecx */
        0x33, 0xc9,                  /* xor ecx, ecx */
        0x33, 0xd2,                  /* xor edx, edx */
        0x3b, 0xc2,                  /* cmp eax, edx */
        0x0f, 0x98, 0xc2,            /* sets dl */
        0x29, 0xcd,                  /* sub ebp, ecx */
        0x29, 0xd6,                  /* sub esi, edx */
    };
    /* clang-format on */
    memcpy(writer->next, code, sizeof code);
    writer->next += sizeof code;
    for (uint32_t i = 0; i < CODE_CASES; i++) {
        uint32_t *chains = writer->model->cases[i];
        chains[EDI] -= chains[ESI];
        chains[EBX] -= ECX_AT_CRASH;
        chains[ESI] -= chains[EAX] >> 31;
    }
    writer->instructions += INSTRUCTIONS;
}

uint32_t code_generate(struct code_page page, uint8_t *code, struct code_model *model)
{
    struct writer writer = {.next = code, .model = model};
    const uint8_t *end = code + CODE_PAGE_BYTES - (page.last ? 1 : 0);
    article_run(&writer);

    /* Taking the chains in turn leaves independent work, so that fetch sets the pace. */
    for (enum chain to = EAX; writer.next < end; to = (to + 1) % CODE_CHAINS) {
        uint64_t random = random_next(&page.seed);
        enum operation operation = bits(random, 0, 0) ? SUB : XOR;
        uint32_t immediate = (uint32_t)(random >> 32) ^ (page.complement ? UINT32_MAX : 0);
        size_t room = (size_t)(end - writer.next);
        bool near_end = room < IMMEDIATE_BYTES + EAX_IMMEDIATE_BYTES;
        if (near_end && room % REGISTERS_BYTES != 0) {
            with_immediate(&writer, operation, EAX, immediate);
        } else if (!near_end && bits(random, 2, 1) == 0) {
            with_immediate(&writer, operation, to, immediate);
        } else {
            uint32_t distance = 1 + (uint32_t)bits(random, 3, 3);
            with_register(&writer, operation, to, (to + distance) % CODE_CHAINS);
        }
    }
    if (page.last) {
        put(&writer, OPCODE_RETURN, 1);
    }
    return writer.instructions;
}
