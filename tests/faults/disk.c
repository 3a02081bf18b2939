// Preloaded, it counts the calls that change anything below the working folder, and makes one of them go wrong:
//
//   FAULTY_KILL=N  the process is killed at the Nth, after half of it if it is a write
//   FAULTY_FULL=N  from the Nth on, whatever needs room on the disk fails
//
// Each fault is announced on stdout.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static _Atomic long calls;

static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : LONG_MAX; }

static int is_near(const char *path) {
    char here[PATH_MAX];
    return path[0] != '/' || (getcwd(here, sizeof here) && !strncmp(path, here, strlen(here)));
}

static int is_open_near(int file) {
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && path[0] == '/' && is_near(path);
}

// Whether a call finds the disk full.
static int count(int file, const void *bytes, size_t len) {
    long number = ++calls;
    if (number == setting("FAULTY_KILL") || number == setting("FAULTY_FULL")) {
        REAL(write)(STDOUT_FILENO, "fault\n", 6);
        if (len) REAL(write)(file, bytes, len / 2);
    }
    if (number == setting("FAULTY_KILL")) raise(SIGKILL);
    return number >= setting("FAULTY_FULL") && (errno = ENOSPC);
}

ssize_t write(int file, const void *bytes, size_t len) {
    return is_open_near(file) && count(file, bytes, len) ? -1 : REAL(write)(file, bytes, len);
}

int fsync(int file) { return is_open_near(file) && count(0, 0, 0) ? -1 : REAL(fsync)(file); }

int fdatasync(int file) { return is_open_near(file) && count(0, 0, 0) ? -1 : REAL(fdatasync)(file); }

int mkdir(const char *path, mode_t mode) {
    return is_near(path) && access(path, F_OK) && count(0, 0, 0) ? -1 : REAL(mkdir)(path, mode);
}

int rename(const char *from, const char *to) {
    if (is_near(to)) count(0, 0, 0);
    return REAL(rename)(from, to);
}

int unlinkat(int folder, const char *path, int flags) {
    if (is_near(path)) count(0, 0, 0);
    return REAL(unlinkat)(folder, path, flags);
}
