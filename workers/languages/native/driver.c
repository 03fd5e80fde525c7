/* The process around a C, C++ or Rust snippet. The generated harness gives the three benchbot_ functions.
   Usage: time SEED FUNCTION CASE | outputs SEED FUNCTION FIRST STOP */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { CHANNEL = 3 };

void benchbot_select(int function, long long index);
void benchbot_run(int function, long long calls);
void benchbot_output(int function);

static FILE *outputs;
static void *volatile held;

void benchbot_write(const char *text, size_t length) { fwrite(text, 1, length, outputs); }

static long long nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

struct scheduling { long long cpu, waited, sleeps; };

static struct scheduling scheduling(int schedstat) {
    char text[100] = {0};
    struct rusage children, own;
    getrusage(RUSAGE_CHILDREN, &children);
    getrusage(RUSAGE_THREAD, &own);
    struct scheduling now = {nanoseconds(CLOCK_PROCESS_CPUTIME_ID), 0, own.ru_nvcsw};
    now.cpu += (children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1000000000LL;
    now.cpu += (children.ru_utime.tv_usec + children.ru_stime.tv_usec) * 1000LL;
    if (pread(schedstat, text, sizeof text - 1, 0) > 0) now.waited = atoll(strchr(text, ' '));
    return now;
}

static void serve(int function) {
    char request[100];
    long long warm, calls;
    int schedstat = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    dprintf(CHANNEL, "ready\n");
    for (ssize_t length; (length = read(CHANNEL, request, sizeof request - 1)) > 0;) {
        request[length] = 0;
        sscanf(request, "run %lld %lld", &warm, &calls);
        benchbot_run(function, warm);
        struct scheduling before = scheduling(schedstat);
        long long own = nanoseconds(CLOCK_THREAD_CPUTIME_ID), wall = nanoseconds(CLOCK_MONOTONIC);
        benchbot_run(function, calls);
        wall = nanoseconds(CLOCK_MONOTONIC) - wall;
        own = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - own;
        struct scheduling after = scheduling(schedstat);
        dprintf(CHANNEL, "%lld %lld %lld %lld %lld\n", wall, after.cpu - before.cpu, own,
                after.waited - before.waited, after.sleeps - before.sleeps);
    }
}

/* The linker's --wrap makes this the entry point, so the snippet and the project may have a main. */
int __wrap_main(int argc, char **argv) {
    int function = atoi(argv[3]);
    fcntl(CHANNEL, F_SETFD, FD_CLOEXEC);
    if (argc == 5) {
        /* The seed moves small allocations within a page, and large ones by whole pages. */
        long long draw = atoll(argv[2]) * 2654435761LL;
        held = malloc(16 * (draw % 251));
        held = malloc(4096 * (64 + draw % 509));
        benchbot_select(function, atoll(argv[4]));
        serve(function);
    } else {
        outputs = fdopen(CHANNEL, "w");
        for (long long index = atoll(argv[4]); index < atoll(argv[5]); index++) {
            benchbot_select(function, index);
            benchbot_output(function);
            fputc('\n', outputs);
            fflush(outputs);
        }
    }
    _exit(0);
}
