#include "sweep/box.h"

#include "cpu/ladder.h"
#include "x86/access.h"

void box_start(void *data)
{
    struct box *box = data;
    box->loop->start(&box->run, box->phase, box->round);
}

void box_slices(void *data)
{
    struct box *box = data;
    for (;;) {
        box->status = box->loop->slice(&box->run);
        if (box->status == LOOP_MISMATCH && !box->only_count) {
            return;
        }
        box->counted += box->status == LOOP_MISMATCH;
        box->passes += box->status == LOOP_PASS_DONE;
        uint64_t now = ticks_now();
        if (now >= box->due_ticks || (box->status == LOOP_PASS_DONE && now >= box->finish_ticks)) {
            return;
        }
    }
}

void box_spin(void *data)
{
    const struct box *box = data;
    uint64_t now = ticks_now();
    loop_spin(MAX(box->due_ticks, now) - now);
}

void box_hold(void *data)
{
    struct box *box = data;
    const struct loop_setup *setup = &box->run.setup;
    uint32_t before = residence_probe(setup->buffer, setup->bytes, 0, &setup->cpu);
    box_spin(box);
    box->sound =
        residence_kept(before, residence_probe(setup->buffer, setup->bytes, 1, &setup->cpu));
}

void box_retry(void *data)
{
    struct box *box = data;
    box->sound = box->loop->retry(&box->run);
}

void box_audit(void *data)
{
    struct box *box = data;
    box->sound = box->loop->audit(&box->run);
}

#define MARK(name)                                                                                 \
    LANDMARK void name(const struct loop_run *run)                                                 \
    {                                                                                              \
        __asm__ volatile("nop" : : "r"(run) : "memory");                                           \
    }

MARK(loop_enter)
MARK(loop_check)
MARK(loop_cool)
MARK(loop_retry)
MARK(loop_audit)
MARK(loop_leave)
