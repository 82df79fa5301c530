// File calls, with their errors, in the empty folder that the argument names.
#define _GNU_SOURCE
#include "show.h"
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static char text[32];
static struct stat status;

static void contents(void) {
    int file = open("data", O_RDWR | O_CREAT | O_EXCL, 0644);
    SHOW(open("data", O_RDWR | O_CREAT | O_EXCL, 0644));
    struct iovec parts[] = {{"hello ", 6}, {"", 0}, {"world", 5}};
    SHOW(writev(file, parts, 3));
    SHOW(pwrite(file, "J", 1, 0));
    SHOW(lseek(file, -5, SEEK_END));
    int copy = dup(file);
    SHOW(read(copy, text, 2));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(pread(file, text + 2, 20, 0));
    puts(text);
    SHOW(lseek(file, -1, SEEK_SET));
    SHOW(ftruncate(file, 3));
    SHOW(fcntl(file, F_SETFL, O_APPEND));
    SHOW(fcntl(copy, F_GETFL) & (O_ACCMODE | O_APPEND));
    SHOW(write(file, "p", 1));
    SHOW(close(file));
    SHOW(close(file));
    SHOW(lseek(copy, 0, SEEK_SET));
    struct iovec halves[] = {{text + 8, 2}, {text, 8}};
    SHOW(readv(copy, halves, 2));
    puts(text);
    SHOW(fstat(copy, &status) + status.st_size);
    SHOW(fcntl(copy, F_DUPFD_CLOEXEC, 50));
    SHOW(fcntl(50, F_GETFD));
    SHOW(write(open("data", O_RDONLY), "x", 1));
    SHOW(read(open("data", O_WRONLY | O_TRUNC), text, 1));
    SHOW(stat("data", &status) + status.st_size);
    SHOW(write(copy, (void*)8, 1));
    SHOW(isatty(copy));

    FILE* temporary = tmpfile();
    for (int i = 0; i < 3000; i++)
        fprintf(temporary, "%60d\n", i);
    rewind(temporary);
    static char large[200000];
    SHOW(read(fileno(temporary), large, sizeof large));
    SHOW(atoi(large + 61 * 2999));
}

static void names(void) {
    SHOW(mkdir("folder", 0755));
    SHOW(mkdir("folder", 0755));
    int folder = open("folder", O_RDONLY | O_DIRECTORY);
    SHOW(read(folder, text, 1));
    SHOW(open("folder", O_WRONLY));
    SHOW(open("data", O_RDONLY | O_DIRECTORY));
    SHOW(open("", O_RDONLY));
    SHOW(renameat(AT_FDCWD, "data", folder, "moved"));
    SHOW(access("data", F_OK));
    SHOW(access("folder/moved", R_OK | W_OK));
    SHOW(symlink("folder/moved", "link"));
    SHOW(readlink("link", text, 6));
    SHOW(open("link", O_RDONLY | O_NOFOLLOW));
    SHOW(lstat("link", &status) + S_ISLNK(status.st_mode));
    SHOW(link("folder/moved", "folder/again"));
    SHOW(truncate("link", 9));
    struct statx extended;
    SHOW(statx(folder, "again", 0, STATX_BASIC_STATS, &extended) + extended.stx_size);
    SHOW(S_ISREG(extended.stx_mode));
    SHOW(rmdir("folder"));
    SHOW(unlink("folder"));
    struct dirent** entries;
    int count = scandir("folder", &entries, NULL, alphasort);
    for (int i = 0; i < count; i++)
        printf("%s %d\n", entries[i]->d_name, entries[i]->d_type);
    SHOW(fchdir(folder));
    puts(strrchr(getcwd(NULL, 0), '/'));
    SHOW(unlink("moved"));
}

static void pipes_and_devices(void) {
    int ends[2];
    SHOW(pipe2(ends, O_NONBLOCK));
    SHOW(read(ends[0], text, 1));
    struct pollfd entry = {ends[0], POLLIN, 0};
    SHOW(poll(&entry, 1, 0));
    SHOW(write(ends[1], "abc", 3));
    SHOW(poll(&entry, 1, 0));
    SHOW(lseek(ends[0], 0, SEEK_CUR));
    SHOW(read(ends[0], text, 9));
    SHOW(close(ends[1]));
    SHOW(read(ends[0], text, 9));
    SHOW(read(open("/dev/zero", O_RDONLY), text, 4) + text[0]);
    SHOW(read(open("/dev/urandom", O_RDONLY), text, 4));

    fflush(stdout);
    int saved = dup(1);
    dup2(open("/dev/null", O_WRONLY), 1);
    puts("unseen");
    fflush(stdout);
    SHOW(dup2(saved, 1));
}

int main(int argc, char** argv) {
    if (argc < 2 || chdir(argv[1]) != 0)
        return 1;
    contents();
    names();
    pipes_and_devices();
}
