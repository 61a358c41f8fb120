/*
 * An oracle for `cacherot explain`: runs random instructions on this CPU with random registers, and
 * prints those that fault as Linux would. It shares no code or knowledge with the command.
 *
 *     real_faults SEED TRIALS clean|flipped
 *
 * With `flipped`, the report shows the bytes with one bit changed from those that ran, as a flip in
 * the instruction cache leaves them, and a line "planted OFFSET BIT" comes before it.
 */
#include "lib/random.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define CODE_BYTES 15
#define TRAP_FLAG 0x100
#define WIDE (sizeof(long) == 8)

#ifdef __x86_64__
#define ARENA ((uint8_t *)0x200000000000)
static const int slots[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                            REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
#define REG_IP REG_RIP
#else
#define ARENA ((uint8_t *)0x20000000)
static const int slots[] = {REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP, REG_EBP, REG_ESI, REG_EDI};
#define REG_IP REG_EIP
#endif

/* The arena has a page of code, a hole, a page of data, and a hole. */
#define PAGE_BYTES 4096
#define DATA (ARENA + 2 * PAGE_BYTES)

static uint8_t shown[CODE_BYTES];
static unsigned long registers[COUNT_OF(slots)];
static char preface[32];

static void launch(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)info;
    greg_t *saved = ((ucontext_t *)context)->uc_mcontext.gregs;
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        saved[slots[i]] = (greg_t)registers[i];
    }
    saved[REG_IP] = (greg_t)ARENA;
    saved[REG_EFL] |= TRAP_FLAG;
}

static void print_dump(const greg_t *saved)
{
    static const char *const names[] = {"AX", "CX", "DX", "BX", "SP", "BP", "SI", "DI",
                                        "08", "09", "10", "11", "12", "13", "14", "15"};
    char size = WIDE ? 'R' : 'E';
    printf("%cIP: %s:0x%lx\nCode: <%02x>", size, WIDE ? "0033" : "0073",
           (unsigned long)saved[REG_IP], shown[0]);
    for (size_t i = 1; i < CODE_BYTES; i++) {
        printf(" %02x", shown[i]);
    }
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        printf("%c%c%s: %0*lx", i % 4 == 0 ? '\n' : ' ', size, names[i], WIDE ? 16 : 8,
               (unsigned long)saved[slots[i]]);
    }
    printf("\n");
}

static void report(int signal_number, siginfo_t *info, void *context)
{
    static const char *const traps[] = {[0] = "divide error",
                                        [6] = "invalid opcode",
                                        [12] = "stack segment",
                                        [13] = "general protection fault",
                                        [14] = "segfault"};
    (void)signal_number, (void)info;
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    const greg_t *saved = machine->gregs;
    size_t vector = saved[REG_TRAPNO];
    if (vector < COUNT_OF(traps) && traps[vector] != NULL && saved[REG_IP] == (greg_t)ARENA) {
        printf("%soracle[1]: %s", preface, traps[vector]);
        if (vector == 14) {
            printf(" at %lx", (unsigned long)info->si_addr);
        }
        printf(" ip %lx sp %lx error %lx\n", (unsigned long)saved[REG_IP],
               (unsigned long)saved[slots[4]], (unsigned long)saved[REG_ERR]);
        print_dump(saved);
        fflush(stdout);
    }
    _exit(0);
}

/* Nothing that calls a kernel or a hypervisor, writes an MSR or upsets thread-local storage. */
static bool is_harmless(const uint8_t *code)
{
    static const uint8_t alone[] = {0x64, 0x65, 0x8e, 0xcd};
    static const uint8_t after_0f[] = {0x01, 0x05, 0x07, 0x30, 0x34, 0x35,
                                       0xa1, 0xa9, 0xae, 0xb4, 0xb5};
    for (size_t i = 0; i + 1 < CODE_BYTES; i++) {
        if (memchr(alone, code[i], sizeof(alone)) != NULL ||
            (code[i] == 0x0f && memchr(after_0f, code[i + 1], sizeof(after_0f)) != NULL)) {
            return false;
        }
    }
    return true;
}

static void choose_code(uint64_t *seed, uint8_t *code)
{
    static const char *const starts[] = {"",
                                         "",
                                         "",
                                         "",
                                         "\x48",
                                         "\x41",
                                         "\x66",
                                         "\x67",
                                         "\xf3",
                                         "\xf0",
                                         "\x0f",
                                         "\x0f",
                                         "\x48\x0f",
                                         "\x66\x0f",
                                         "\xf3\x0f",
                                         "\x66\x0f\x38",
                                         "\xc5",
                                         "\xc4\xe2",
                                         "\x62\xf1\x7c",
                                         "\xf7",
                                         "\x48\xf7"};
    do {
        for (size_t i = 0; i < CODE_BYTES; i++) {
            code[i] = random_next(seed);
        }
        const char *start = starts[random_below(seed, COUNT_OF(starts))];
        for (size_t i = 0; start[i] != '\0'; i++) {
            code[i] = start[i];
        }
    } while (!is_harmless(code));
}

static unsigned long choose_value(uint64_t *seed)
{
    switch (random_below(seed, 6)) {
    case 0:
        return random_below(seed, 3);
    case 1:
        return random_next(seed);
    case 2:
        return -(unsigned long)random_below(seed, 1000);
    case 3:
        return random_below(seed, 1u << 20);
    default: /* near an edge of the data */
        return (unsigned long)DATA + random_below(seed, 2) * PAGE_BYTES - 32 +
               random_below(seed, 64);
    }
}

static void run_trial(uint64_t seed, bool flipped)
{
    choose_code(&seed, shown);
    memcpy(ARENA, shown, CODE_BYTES);
    mprotect(ARENA, PAGE_BYTES, PROT_READ | PROT_EXEC);
    if (flipped) {
        uint32_t offset = random_below(&seed, 4), bit = random_below(&seed, 8);
        shown[offset] ^= 1u << bit;
        snprintf(preface, sizeof(preface), "planted %u %u\n", offset, bit);
    }
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        registers[i] = choose_value(&seed);
    }
    raise(SIGUSR1);
}

static void handle(int signal_number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(signal_number, &action, NULL);
}

int main(int argc, char **argv)
{
    static char stack[256 * KIB];
    if (argc != 4 || mmap(ARENA, 4 * PAGE_BYTES, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != ARENA) {
        return 2;
    }
    mprotect(ARENA, PAGE_BYTES, PROT_READ | PROT_WRITE);
    mprotect(DATA, PAGE_BYTES, PROT_READ | PROT_WRITE);
    prctl(PR_SET_DUMPABLE, 0);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    handle(SIGUSR1, launch);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        handle(faults[i], report);
    }
    uint64_t seed = strtoull(argv[1], NULL, 10);
    for (long trials = strtol(argv[2], NULL, 10); trials > 0; trials--) {
        uint64_t trial_seed = random_next(&seed);
        if (fork() == 0) {
            alarm(10);
            run_trial(trial_seed, strcmp(argv[3], "flipped") == 0);
            _exit(0);
        }
        wait(NULL);
    }
    return 0;
}
