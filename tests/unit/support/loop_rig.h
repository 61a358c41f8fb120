/* Runs a loop that has a buffer, as the harness would, on this CPU or a lesser one. */
#pragma once

#include "loops/loop.h"

/* This CPU, with the caches of a small one: L1 16 KiB of 4 ways, L2 256 KiB, L3 2 MiB. */
struct loop_setup rig_setup(uint64_t seed);

/* Takes features away until the sweeping loops use this path. False if this CPU lacks it. */
bool rig_limit_to(struct cpu_identity *cpu, const char *path);

/* Maps the buffer that the loop asks for, unless `setup` has `bytes`, and derives its answers. */
struct loop_run *rig_open(enum loop_id id, struct loop_setup setup);
void rig_close(struct loop_run *run);

/* Slices up to the end of a pass or the next mismatch. */
enum loop_status rig_pass(enum loop_id id, struct loop_run *run);

/* Fails the test unless so many passes go by without a mismatch. */
void rig_clean_passes(enum loop_id id, struct loop_run *run, uint32_t passes);
