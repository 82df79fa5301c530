// Behaviour that qemu cannot vouch for. The first argument picks a scenario.
#define _GNU_SOURCE
#include "show.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static char** arguments;

static void probes(void) {
    SHOW(syscall(293)); // rseq
    SHOW(syscall(258)); // riscv_hwprobe
    SHOW(syscall(9999));
    SHOW(syscall(9999));
}

static void regrow(void) {
    char* start = sbrk(20000);
    memset(start, 1, 20000);
    sbrk(-19900);
    sbrk(19900);
    long sum = 0;
    for (int i = 0; i < 20000; i++)
        sum += start[i];
    SHOW(sum);
}

static char* map(size_t bytes) {
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// In all, it maps more than the address space holds.
static void churn(void) {
    long stale = 0;
    for (int i = 0; i < 30000; i++) {
        volatile char* block = map(1 << 20);
        stale += block[i]++;
        munmap((char*)block, 1 << 20);
    }
    SHOW(stale);
}

static void hoard(void) {
    for (;;)
        *map(4096) = 1;
}

static void surroundings(void) {
    long random;
    struct timespec now;
    struct utsname system;
    struct stat status;
    SHOW(getrandom(&random, sizeof random, 0));
    sleep(60);
    clock_gettime(CLOCK_REALTIME, &now);
    uname(&system);
    stat(".", &status);
    printf("%s %s %s %d ", arguments[0], getenv("HOME"), system.machine, isatty(1));
    printf("%ld %ld %ld\n", now.tv_sec, status.st_mtime, sysconf(_SC_NPROCESSORS_ONLN));
    printf("%ld\n%lx %lx\n", now.tv_nsec, random, *(long*)getauxval(AT_RANDOM));
}

static void reads(void) {
    SHOW(chdir(arguments[2]));
    close(creat("made", 0644));
    close(open("made", O_RDONLY));
    close(open("missing", O_RDONLY));
    close(open("input", O_RDONLY));
    close(open("input", O_RDONLY));
}

static void* nothing(void* argument) { return argument; }
static void thread(void) { pthread_create(&(pthread_t){0}, NULL, nothing, NULL); }
static void process(void) { SHOW(fork()); }
static void network(void) { socket(AF_INET, SOCK_STREAM, 0); }
static void trap(void) { __asm__ volatile("ebreak"); }
static void illegal(void) { __asm__ volatile("unimp"); }
static void misaligned(void) { __asm__ volatile("amoadd.w x0, x0, (%0)" ::"r"(map(8) + 2)); }
static void wild_jump(void) { ((void (*)(void))map(8))(); }
static void constant(void) { *(volatile char*)constant = 0; }

static void broken_pipe(void) {
    int ends[2];
    SHOW(pipe(ends) + close(ends[0]));
    SHOW(write(ends[1], "x", 1));
}

#define SCENARIO(name) {#name, name}
static const struct {
    const char* name;
    void (*run)(void);
} scenarios[] = {
    SCENARIO(probes),   SCENARIO(regrow),    SCENARIO(churn),       SCENARIO(hoard),
    SCENARIO(reads),    SCENARIO(thread),    SCENARIO(process),     SCENARIO(network),
    SCENARIO(trap),     SCENARIO(illegal),   SCENARIO(abort),       SCENARIO(misaligned),
    SCENARIO(constant), SCENARIO(wild_jump), SCENARIO(broken_pipe), SCENARIO(surroundings),
};

int main(int argc, char** argv) {
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
}
