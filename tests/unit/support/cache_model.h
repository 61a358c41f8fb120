/* A model of a cache hierarchy that holds data, so that a flip can sit at any level. */
#pragma once

#include "cpu/identity.h"

enum replacement { REPLACE_LRU, REPLACE_TREE, REPLACE_RANDOM, REPLACE_NOT_RECENT };

/* Takes the sizes, and which caches are inclusive or hold victims, from `cpu`. Starts empty. */
void model_reset(const struct cpu_identity *cpu, enum replacement replacement);

/* Reads a word through the caches, and returns the level that had it; CACHE_LEVELS for memory. */
enum cache_level model_read(const uint64_t *word, uint64_t *value);

bool model_holds(enum cache_level level, const void *address);
void model_drop(const void *address);
void model_drop_all(void);

/* Flips bits in one cache's copy of a word, which has to be there. */
void model_flip(enum cache_level level, const uint64_t *word, uint64_t mask);

/* The next fetch of this word from memory arrives with these bits flipped. */
void model_spoil_next_fetch(const uint64_t *word, uint64_t mask);
