#include "x86/sandbox.h"

#include "lib/memory.h"
#include "x86/access.h"
#include "x86/alarm.h"
#include "x86/core.h"
#include "x86/physical.h"

#define STACK_BYTES (16 * KIB)
#define TABLES (sizeof(uintptr_t) == 8 ? 16 : 8)
/* Counted in rounds, so that a pause of the whole machine costs only one of them. */
#define GRACE_ROUNDS 4
#define GRACE_ROUND_US 500000

struct sandbox {
    struct table_source source;
    size_t tables_used;
    struct region regions[SANDBOX_REGIONS];
    alignas(PAGE_BYTES) uintptr_t tables[TABLES][PAGE_BYTES / sizeof(uintptr_t)];
    struct {
        uint8_t stack[STACK_BYTES];
        uint8_t data[SANDBOX_DATA_BYTES];
    } own;
};

extern uint8_t kernel_start[], constants_end[];
extern const uint8_t sandbox_return[], sandbox_returned[];

#define TEXT_OF(number) #number
#define INTERRUPT(vector) "int $" TEXT_OF(vector)
__asm__(".pushsection .text\n"
        "sandbox_return: " INTERRUPT(VECTOR_RETURN) "\n"
                                                    "sandbox_returned: ud2\n"
                                                    ".popsection");

static uintptr_t *take_table(struct table_source *source)
{
    struct sandbox *sandbox = (struct sandbox *)source;
    if (sandbox->tables_used == TABLES) {
        return NULL;
    }
    return memset(sandbox->tables[sandbox->tables_used++], 0, PAGE_BYTES);
}

void *sandbox_create(uint32_t core)
{
    struct sandbox *sandbox = physical_take(sizeof(*sandbox));
    if (sandbox == NULL) {
        return NULL;
    }
    sandbox->source.take = take_table;
    core_by_number(core)->sandbox = sandbox;
    return sandbox->own.data;
}

struct region sandbox_shared_code(void)
{
    return (struct region){kernel_start, (size_t)(constants_end - kernel_start)};
}

bool sandbox_map(const struct region regions[SANDBOX_REGIONS])
{
    struct core *core = this_core();
    struct sandbox *sandbox = core->sandbox;
    struct table_source *tables = &sandbox->source;
    sandbox->tables_used = 0;
    uintptr_t *root = take_table(tables);
    struct region own = {&sandbox->own, sizeof(sandbox->own)};
    bool mapped = paging_map(root, sandbox_shared_code(), PAGE_USER, tables) &&
                  paging_map(root, descriptors_shared(), 0, tables) &&
                  paging_map(root, (struct region){core, sizeof(*core)}, PAGE_WRITABLE, tables) &&
                  paging_map(root, own, PAGE_USER | PAGE_WRITABLE, tables);
    for (size_t i = 0; i < SANDBOX_REGIONS; i++) {
        sandbox->regions[i] = regions[i];
        mapped = mapped && paging_map(root, regions[i], PAGE_USER | PAGE_WRITABLE, tables);
    }
    return mapped;
}

bool sandbox_holds(uintptr_t address)
{
    struct sandbox *sandbox = this_core()->sandbox;
    bool held = region_holds(sandbox_shared_code(), address);
    for (size_t i = 0; sandbox != NULL && i < SANDBOX_REGIONS; i++) {
        held = held || region_holds(sandbox->regions[i], address);
    }
    return held;
}

static __attribute__((noinline)) enum sandbox_end enter(const struct trap *state,
                                                        uint64_t due_ticks, struct trap *trap)
{
    struct core *core = this_core();
    core->sandbox_exit.trap = trap;
    if (__builtin_setjmp(core->sandbox_exit.jump) != 0) {
        return this_core()->sandbox_end;
    }
    /* The frame has to be where the sandbox's own tables reach it. */
    struct trap_frame *frame = (struct trap_frame *)(&core->trap_stack + 1) - 1;
    *frame = (struct trap_frame){
        .cr3 = (uintptr_t)core->sandbox->tables[0],
        .ip = state->ip,
        .cs = SELECTOR_LOOP_CODE,
        .flags = state->flags | FLAG_ALWAYS | FLAG_INTERRUPTS,
        .sp = state->registers[REG_SP],
        .ss = SELECTOR_LOOP_DATA,
    };
    memcpy(frame->registers, state->registers, sizeof(frame->registers));
    core->overdue_alarms = 0;
    core->alarm_ticks = due_ticks + alarm_ticks_in(GRACE_ROUND_US);
    alarm_set(core->alarm_ticks);
    trap_resume(frame);
}

_Noreturn void sandbox_leave(struct core *core, const struct trap_frame *frame,
                             enum sandbox_end end)
{
    bool returned = frame->vector == VECTOR_RETURN && frame->ip == (uintptr_t)sandbox_returned;
    core->sandbox_end = returned ? SANDBOX_RETURNED : end;
    core->alarm_ticks = 0;
    alarm_set(0);
    trap_unwind(&core->sandbox_exit, frame);
}

void sandbox_overdue(struct core *core, const struct trap_frame *frame)
{
    if (++core->overdue_alarms == GRACE_ROUNDS) {
        sandbox_leave(core, frame, SANDBOX_HUNG);
    }
    core->alarm_ticks = ticks_now() + alarm_ticks_in(GRACE_ROUND_US);
    alarm_set(core->alarm_ticks);
}

enum sandbox_end sandbox_call(void (*function)(void *data), uint64_t due_ticks, struct trap *trap)
{
    struct core *core = this_core();
    uint8_t *data = core->sandbox->own.data;
    /* As a call leaves it. The i686 takes its argument from the stack, the x86-64 from RDI. */
    uintptr_t *stack = (uintptr_t *)(data - 16);
    stack[0] = (uintptr_t)data;
    stack[-1] = (uintptr_t)sandbox_return;
    struct trap start = {
        .ip = (uintptr_t)function,
        .registers = {[REG_SP] = (uintptr_t)&stack[-1], [REG_DI] = (uintptr_t)data},
    };
    enum sandbox_end end = enter(&start, due_ticks, trap);
    if (end == SANDBOX_RETURNED) {
        core_beat(core);
    }
    return end;
}

LANDMARK bool sandbox_replay(const struct trap *trap)
{
    struct trap start = trap_for_one_step(trap), again = {0};
    return enter(&start, ticks_now(), &again) == SANDBOX_TRAPPED && trap_repeats(trap, &again);
}
