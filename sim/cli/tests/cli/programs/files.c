/* files STEP...: makes one call about files for each step, as in `rename:old:new`, and prints what
 * came of it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int show(const char* name) {
    char text[64];
    int file = open(name, O_RDONLY);
    return file < 0 ? file : printf("%.*s", (int)read(file, text, sizeof text), text);
}

static int put(const char* name, int flags) {
    int file = open(name, O_WRONLY | O_CREAT | flags, 0644);
    return file < 0 ? file : (int)write(file, "+", 1);
}

static int list(const char* name) {
    DIR* folder = opendir(name);
    for (struct dirent* entry; folder && (entry = readdir(folder));)
        printf("%s=%d ", entry->d_name, entry->d_type);
    return folder ? 0 : -1;
}

static int describe(const char* name, int flags) {
    struct stat about;
    if (fstatat(AT_FDCWD, name, &about, flags) < 0)
        return -1;
    return printf("%o %ld", about.st_mode, S_ISREG(about.st_mode) ? about.st_size : 0);
}

static int step(const char* verb, const char* name, const char* other) {
    if (strcmp(verb, "show") == 0)
        return show(name);
    if (strcmp(verb, "append") == 0)
        return put(name, O_APPEND);
    if (strcmp(verb, "replace") == 0)
        return put(name, O_TRUNC);
    if (strcmp(verb, "create") == 0)
        return put(name, O_EXCL);
    if (strcmp(verb, "list") == 0)
        return list(name);
    if (strcmp(verb, "stat") == 0)
        return describe(name, 0);
    if (strcmp(verb, "lstat") == 0)
        return describe(name, AT_SYMLINK_NOFOLLOW);
    if (strcmp(verb, "remove") == 0)
        return remove(name);
    if (strcmp(verb, "mkdir") == 0)
        return mkdir(name, 0755);
    if (strcmp(verb, "truncate") == 0)
        return truncate(name, 2);
    if (strcmp(verb, "rename") == 0)
        return rename(name, other);
    if (strcmp(verb, "link") == 0)
        return link(name, other);
    if (strcmp(verb, "symlink") == 0)
        return symlink(name, other);
    return chdir(name);
}

int main(int argc, char** argv) {
    for (int index = 1; index < argc; index++) {
        char *verb = strtok(argv[index], ":"), *name = strtok(NULL, ":");
        printf("%s: ", verb);
        puts(step(verb, name, strtok(NULL, ":")) < 0 ? strerror(errno) : "");
    }
}
