/*
 * Straight-line code for the l1i loop, a page at a time, and what it should compute. The same bytes
 * mean the same in 32-bit and in 64-bit mode.
 */
#pragma once

#include "lib/base.h"

#define CODE_PAGE_BYTES 4096u
#define CODE_CHAINS 5u /* EAX, EBX, EBP, ESI and EDI; ECX and EDX are scratch */
#define CODE_CASES 8u

/* The chain registers, for several sets of inputs. */
struct code_model {
    uint32_t cases[CODE_CASES][CODE_CHAINS];
};

struct code_page {
    uint64_t seed;
    bool complement; /* inverts every 32-bit immediate */
    bool last;       /* ends with a return; any other page runs on into the next */
};

/* Fills CODE_PAGE_BYTES at `code`, takes `model` through them and returns their instructions. */
uint32_t code_generate(struct code_page page, uint8_t *code, struct code_model *model);

/* Calls generated code with these values in the chain registers, and stores what it leaves. */
void l1i_run(uint32_t chains[CODE_CHAINS], const uint8_t *code);
