// The mmap family, and code that the program writes for itself.
#define _GNU_SOURCE
#include "show.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS, WRITABLE = PROT_READ | PROT_WRITE };

static void anonymous(void) {
    char* pages = mmap(NULL, 4 * PAGE, WRITABLE, ANONYMOUS, -1, 0);
    memset(pages, 7, 4 * PAGE);
    SHOW(mmap(pages + PAGE, PAGE, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0) == pages + PAGE);
    SHOW(*(volatile long*)(pages + PAGE - 3));
    SHOW(madvise(pages + 2 * PAGE, PAGE, MADV_DONTNEED) + pages[2 * PAGE] + pages[3 * PAGE]);
    SHOW(munmap(pages + 1, PAGE));
    SHOW(mmap(NULL, 0, WRITABLE, ANONYMOUS, -1, 0));
    SHOW(mremap(pages, PAGE, 2 * PAGE, 0));
    char* moved = mremap(pages, PAGE, 100 * PAGE, MREMAP_MAYMOVE);
    SHOW(moved[PAGE - 1] + moved[99 * PAGE]);
    SHOW(mprotect(moved, PAGE, PROT_READ));
    SHOW(read(0, moved, 1));
    SHOW(mprotect(moved, PAGE, WRITABLE) + moved[0]);
    SHOW(munmap(moved, 100 * PAGE));
    SHOW(mprotect(moved, PAGE, PROT_READ));
}

static void from_file(void) {
    int file = open("mapped", O_RDWR | O_CREAT, 0644);
    SHOW(pwrite(file, "second page", 11, PAGE));
    char* text = mmap(NULL, PAGE, WRITABLE, MAP_PRIVATE, file, PAGE);
    text[0] = 'S';
    puts(text);
    char* unchanged = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, file, 0);
    SHOW(madvise(unchanged, 2 * PAGE, MADV_DONTNEED));
    puts(unchanged + PAGE);
    SHOW(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, 99, 0));
}

static int call_constant(unsigned* code, unsigned value, int protection) {
    mprotect(code, PAGE, WRITABLE | (protection & PROT_WRITE ? PROT_EXEC : 0));
    code[0] = value << 20 | 0x513; // li a0, value
    code[1] = 0x8067;              // ret
    mprotect(code, PAGE, protection);
    return ((int (*)(void))code)();
}

static void generated_code(void) {
    unsigned* code = mmap(NULL, PAGE, WRITABLE, ANONYMOUS, -1, 0);
    SHOW(call_constant(code, 1, PROT_READ | PROT_EXEC));
    SHOW(call_constant(code, 2, PROT_READ | PROT_EXEC));
    SHOW(call_constant(code, 3, WRITABLE | PROT_EXEC));
    code[0] += 1 << 20;
    __asm__ volatile("fence.i" ::: "memory");
    SHOW(((int (*)(void))code)());
    code[0] += 1 << 20;
    __builtin___clear_cache(code, code + 2);
    SHOW(((int (*)(void))code)());
}

int main(int argc, char** argv) {
    if (argc < 2 || chdir(argv[1]) != 0)
        return 1;
    anonymous();
    from_file();
    generated_code();
}
