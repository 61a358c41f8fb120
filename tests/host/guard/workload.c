/*
 * A program to guard: `workload ROLE [SHAPE]`. Its worker prints its thread id and then faults
 * pages (`fault`) or computes (`spin`) for ever, as the process itself or as its `thread`, `child`
 * or `orphan`. It prints "signal N" for each SIGINT, SIGUSR1 or real-time signal.
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define MOST_SECONDS 300

static void note(int number)
{
    char line[] = "signal 00\n";
    line[7] = (char)('0' + number / 10);
    line[8] = (char)('0' + number % 10);
    (void)!write(STDOUT_FILENO, line, sizeof(line) - 1);
}

static void *work(void *role)
{
    bool faults = strcmp(role, "fault") == 0;
    char *page = mmap(NULL, PAGE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    alarm(MOST_SECONDS);
    dprintf(STDOUT_FILENO, "%ld\n", syscall(SYS_gettid));
    for (;;) {
        ++*(volatile char *)page;
        if (faults) {
            madvise(page, PAGE_BYTES, MADV_DONTNEED);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    signal(SIGINT, note);
    signal(SIGUSR1, note);
    signal(SIGRTMIN, note);
    const char *shape = argc > 2 ? argv[2] : "";
    pthread_t thread;
    if (strcmp(shape, "thread") == 0) {
        pthread_create(&thread, NULL, work, argv[1]);
    } else if (shape[0] == '\0') {
        work(argv[1]);
    } else if (fork() == 0) {
        if (strcmp(shape, "orphan") == 0 && fork() != 0) {
            return 0;
        }
        work(argv[1]);
    }
    sleep(MOST_SECONDS);
    return 0;
}
