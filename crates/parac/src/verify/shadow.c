/* Preloaded into the programs that `parac verify` runs, so that they change no file.
 *
 * A program sees the real files through a private layer in the folder $PARAC_SHADOW:
 *
 *     files/PATH             its own version of PATH, copied there when it first writes to it
 *     removed/PATH/.removed  says that it has removed the real PATH
 *
 * Each function here maps its paths and calls the C library's function of the same name. */

#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

#define REAL(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(name) *real;                                                             \
        real ? real : (real = (__typeof__(name) *)dlsym(RTLD_NEXT, #name));                        \
    })
#define ALIAS(name, of) __asm__(".globl " #name "\n.set " #name ", " #of);

typedef char Path[2 * PATH_MAX];

/* What a call is about to do to a file. */
enum use { READ, CHANGE, OVERWRITE };
/* What it does when the last part of the path is a symbolic link. */
enum last { FOLLOW, KEEP };

static const char *shadow(void)
{
    static char folder[PATH_MAX / 2];
    if (!*folder && getenv("PARAC_SHADOW"))
        snprintf(folder, sizeof folder, "%s", getenv("PARAC_SHADOW"));
    return folder;
}

/* The program may clear its environment before it opens a file. */
__attribute__((constructor)) static void remember_shadow(void) { shadow(); }

static int is_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

static int is_exempt(const char *path)
{
    int is_device = is_under(path, "/dev") && path[4] && !is_under(path, "/dev/shm");
    return is_device || is_under(path, "/proc") || is_under(path, shadow());
}

/* The mode of a file, or 0 if there is none. */
static mode_t mode_of(const char *path)
{
    struct statx about;
    int failed = REAL(statx)(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_MODE, &about);
    return failed ? 0 : about.stx_mode;
}

static char *own(const char *path, Path out)
{
    snprintf(out, sizeof(Path), "%s/files%s", shadow(), path);
    return out;
}

static char *tombstone(const char *path, Path out)
{
    snprintf(out, sizeof(Path), "%s/removed%s/.removed", shadow(), path);
    return out;
}

/* Where the program's view of a resolved path lies. A folder in both layers is the real one. */
static char *locate(const char *path, Path out)
{
    mode_t mode = mode_of(own(path, out));
    if (mode && !S_ISDIR(mode))
        return out;
    if (mode_of(tombstone(path, out)) || (mode && !mode_of(path)))
        return own(path, out);
    return strcpy(out, *path ? path : "/");
}

/* Makes a path absolute and free of links, `.` and `..`; the root is "". Fails with errno set. */
static int resolve(int folder, const char *path, enum last last, Path out)
{
    Path rest, place, link;
    ssize_t length = 0;
    if (strlen(path) >= PATH_MAX)
        return errno = ENAMETOOLONG, 0;
    if (*path != '/') {
        sprintf(place, folder == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", folder);
        if ((length = REAL(readlink)(place, link, PATH_MAX)) < 0)
            return 0;
    }
    link[length] = 0;
    const char *start = is_under(link, own("", place)) ? link + strlen(place) : link;
    snprintf(rest, sizeof rest, "%.*s/%.*s", PATH_MAX - 1, start, PATH_MAX - 1, path);

    *out = 0;
    int links = 0;
    for (char *name = rest; *(name += strspn(name, "/"));) {
        size_t size = strcspn(name, "/"), parent = strlen(out);
        if (parent + strlen(name) >= PATH_MAX)
            return errno = ENAMETOOLONG, 0;
        if (size <= 2 && !strncmp(name, "..", size)) {
            if (size == 2 && parent)
                *strrchr(out, '/') = 0;
            name += size;
            continue;
        }
        sprintf(out + parent, "/%.*s", (int)size, name);
        name += size;
        if (is_exempt(out))
            return strcat(out, name), 1;
        mode_t mode = mode_of(locate(out, place));
        if (S_ISLNK(mode) && (*name || last == FOLLOW)) {
            if (++links > 40 || (length = REAL(readlink)(place, link, PATH_MAX)) < 0)
                return errno = ELOOP, 0;
            strcpy(link + length, name);
            out[*link == '/' ? 0 : parent] = 0;
            name = strcpy(rest, link);
        } else if (name[strspn(name, "/")] && !S_ISDIR(mode)) {
            return errno = mode ? ENOTDIR : ENOENT, 0;
        }
    }
    return 1;
}

static void make_parents(char *path)
{
    for (char *slash = path + strlen(shadow()); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        REAL(mkdir)(path, 0777);
    }
}

static int copy(const char *from, const char *to, mode_t mode, enum use use)
{
    Path link = "";
    if (S_ISDIR(mode))
        return !REAL(mkdir)(to, 0777) || errno == EEXIST;
    if (S_ISLNK(mode))
        return REAL(readlink)(from, link, PATH_MAX) > 0 && !REAL(symlink)(link, to);
    int target = REAL(open)(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0777);
    if (target < 0)
        return errno == EEXIST;
    ssize_t sent = 0;
    if (use == CHANGE) {
        int source = REAL(open)(from, O_RDONLY | O_CLOEXEC);
        while ((sent = sendfile(target, source, NULL, 1 << 30)) > 0) {}
        close(source);
    }
    close(target);
    return sent == 0;
}

static int may_change_folder_of(const char *path)
{
    Path parent, place;
    *strrchr(strcpy(parent, path), '/') = 0;
    return !REAL(access)(locate(parent, place), W_OK);
}

/* Where to use a resolved path. What is about to change is first brought into the own layer. */
static const char *prepare(const char *path, enum use use, Path out)
{
    Path place;
    if (is_exempt(path) || !*path)
        return strcpy(out, *path ? path : "/");
    mode_t mode = mode_of(locate(path, place));
    if (use == READ || (mode && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode)))
        return strcpy(out, place);
    if (!mode && !may_change_folder_of(path))
        return NULL;
    make_parents(own(path, out));
    return !mode || !strcmp(place, out) || copy(place, out, mode, use) ? out : NULL;
}

/* The path to hand to the C library, or null with errno set. */
static const char *map(int folder, const char *path, enum last last, enum use use, Path out)
{
    Path resolved;
    int saved = errno;
    if (!resolve(folder, path, last, resolved) || !prepare(resolved, use, out))
        return NULL;
    if (path[strlen(path) - 1] == '/')
        strcat(out, "/");
    errno = saved;
    return out;
}

/* Replaces `path`, or returns `failure`. A null or empty path is for the C library to judge; the
 * volatile copy keeps the compiler from assuming that there is none. */
#define MAP(folder, path, last, use, failure)                                                      \
    Path mapped_##path;                                                                            \
    const char *volatile given_##path = path;                                                      \
    if (given_##path && *path && !(path = map(folder, path, last, use, mapped_##path)))            \
    return failure

/* Defines a function whose parameter `path` is mapped. */
#define WRAP(type, name, parameters, arguments, folder, last, use, failure)                        \
    type name parameters                                                                           \
    {                                                                                              \
        MAP(folder, path, last, use, failure);                                                     \
        return REAL(name) arguments;                                                               \
    }
#define WRAP_INT(name, parameters, arguments, last, use)                                           \
    WRAP(int, name, parameters, arguments, AT_FDCWD, last, use, -1)
#define WRAP_AT(name, parameters, arguments, last, use)                                            \
    WRAP(int, name, parameters, arguments, at, last, use, -1)
#define BY_FLAGS (flags & AT_SYMLINK_NOFOLLOW ? KEEP : FOLLOW)
#define BY_MODE (*mode == 'w' ? OVERWRITE : *mode == 'a' || strchr(mode, '+') ? CHANGE : READ)

/* Opening. */

int openat(int at, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    enum use use = (flags & (O_TRUNC | O_EXCL)) == O_TRUNC ? OVERWRITE : CHANGE;
    if (!(flags & (O_ACCMODE | O_CREAT | O_TRUNC)))
        use = READ;
    MAP(at, path, flags & O_NOFOLLOW ? KEEP : FOLLOW, use, -1);
    return REAL(openat)(at, path, flags, mode);
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return openat(AT_FDCWD, path, flags, mode);
}

int creat(const char *path, mode_t mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode); }

WRAP(FILE *, fopen, (const char *path, const char *mode), (path, mode), AT_FDCWD, FOLLOW,
     strchr(mode, 'x') ? CHANGE : BY_MODE, NULL)
WRAP(FILE *, freopen, (const char *path, const char *mode, FILE *file), (path, mode, file),
     AT_FDCWD, FOLLOW, strchr(mode, 'x') ? CHANGE : BY_MODE, NULL)

/* Looking. */

WRAP(DIR *, opendir, (const char *path), (path), AT_FDCWD, FOLLOW, READ, NULL)
WRAP(ssize_t, readlink, (const char *path, char *text, size_t size), (path, text, size), AT_FDCWD,
     KEEP, READ, -1)
WRAP_INT(chdir, (const char *path), (path), FOLLOW, READ)
WRAP_INT(access, (const char *path, int mode), (path, mode), FOLLOW, READ)
WRAP_INT(euidaccess, (const char *path, int mode), (path, mode), FOLLOW, READ)
WRAP_AT(faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags),
        BY_FLAGS, READ)
WRAP_AT(statx, (int at, const char *path, int flags, unsigned mask, struct statx *about),
        (at, path, flags, mask, about), BY_FLAGS, READ)
#if __GLIBC_PREREQ(2, 33)
WRAP_INT(stat, (const char *path, struct stat *about), (path, about), FOLLOW, READ)
WRAP_INT(lstat, (const char *path, struct stat *about), (path, about), KEEP, READ)
WRAP_AT(fstatat, (int at, const char *path, struct stat *about, int flags),
        (at, path, about, flags), BY_FLAGS, READ)
ALIAS(stat64, stat) ALIAS(lstat64, lstat) ALIAS(fstatat64, fstatat)
#endif

/* Changing. */

WRAP_INT(truncate, (const char *path, off_t size), (path, size), FOLLOW, CHANGE)
WRAP_INT(chmod, (const char *path, mode_t mode), (path, mode), FOLLOW, CHANGE)
WRAP_INT(chown, (const char *path, uid_t user, gid_t group), (path, user, group), FOLLOW, CHANGE)
WRAP_INT(utime, (const char *path, const struct utimbuf *times), (path, times), FOLLOW, CHANGE)
WRAP_INT(utimes, (const char *path, const struct timeval times[2]), (path, times), FOLLOW, CHANGE)
WRAP_INT(mkdir, (const char *path, mode_t mode), (path, mode), KEEP, CHANGE)
WRAP_INT(mkfifo, (const char *path, mode_t mode), (path, mode), KEEP, CHANGE)
WRAP_INT(symlink, (const char *text, const char *path), (text, path), KEEP, CHANGE)
WRAP_AT(mkdirat, (int at, const char *path, mode_t mode), (at, path, mode), KEEP, CHANGE)
WRAP_AT(symlinkat, (const char *text, int at, const char *path), (text, at, path), KEEP, CHANGE)
WRAP_AT(fchmodat, (int at, const char *path, mode_t mode, int flags), (at, path, mode, flags),
        BY_FLAGS, CHANGE)
WRAP_AT(fchownat, (int at, const char *path, uid_t user, gid_t group, int flags),
        (at, path, user, group, flags), BY_FLAGS, CHANGE)
WRAP_AT(utimensat, (int at, const char *path, const struct timespec times[2], int flags),
        (at, path, times, flags), BY_FLAGS, CHANGE)

int linkat(int from_at, const char *from, int to_at, const char *to, int flags)
{
    MAP(from_at, from, flags & AT_SYMLINK_FOLLOW ? FOLLOW : KEEP, CHANGE, -1);
    MAP(to_at, to, KEEP, CHANGE, -1);
    return REAL(linkat)(from_at, from, to_at, to, flags);
}

int link(const char *from, const char *to) { return linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

/* Removing. */

static void bury(const char *path)
{
    Path place;
    if (!is_exempt(path) && mode_of(path)) {
        make_parents(tombstone(path, place));
        close(REAL(open)(place, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    }
}

static int has_real_entries(const char *path)
{
    Path entry, place;
    DIR *folder = REAL(opendir)(path);
    int found = 0;
    for (struct dirent *next; folder && !found && (next = readdir(folder));) {
        snprintf(entry, sizeof entry, "%.*s/%s", PATH_MAX, path, next->d_name);
        found = strcmp(next->d_name, ".") && strcmp(next->d_name, "..") &&
                mode_of(locate(entry, place));
    }
    if (folder)
        closedir(folder);
    return found;
}

int unlinkat(int at, const char *path, int flags)
{
    Path resolved, place;
    if (!*path)
        return errno = ENOENT, -1;
    if (!resolve(at, path, KEEP, resolved) || !*resolved)
        return -1;
    if (!is_exempt(resolved) && !may_change_folder_of(resolved))
        return -1;
    if (flags & AT_REMOVEDIR && has_real_entries(resolved))
        return errno = ENOTEMPTY, -1;
    if (!prepare(resolved, OVERWRITE, place))
        return -1;
    /* A real pipe or socket has no copy to remove. */
    if ((is_exempt(resolved) || strcmp(place, resolved)) && REAL(unlinkat)(at, place, flags))
        return -1;
    bury(resolved);
    return 0;
}

int unlink(const char *path) { return unlinkat(AT_FDCWD, path, 0); }
int rmdir(const char *path) { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
int remove(const char *path) { return unlink(path) && (errno != EISDIR || rmdir(path)) ? -1 : 0; }

int renameat2(int from_at, const char *from, int to_at, const char *to, unsigned flags)
{
    Path resolved, place;
    if (!resolve(from_at, from, KEEP, resolved))
        return -1;
    mode_t mode = mode_of(locate(resolved, place));
    if (mode && !S_ISREG(mode) && !S_ISLNK(mode) && !is_exempt(place))
        return errno = EXDEV, -1;
    MAP(from_at, from, KEEP, CHANGE, -1);
    MAP(to_at, to, KEEP, CHANGE, -1);
    if (REAL(renameat2)(from_at, from, to_at, to, flags))
        return -1;
    bury(resolved);
    return 0;
}

int renameat(int from_at, const char *from, int to_at, const char *to)
{
    return renameat2(from_at, from, to_at, to, 0);
}

int rename(const char *from, const char *to) { return renameat(AT_FDCWD, from, AT_FDCWD, to); }

/* Temporary files. Their names count up, so that every run picks the same ones. */

static int make_unique(char *name, int suffix, int (*make)(const char *, int), int flags)
{
    static unsigned count;
    char *digits = name + strlen(name) - suffix - 6, text[16];
    if (strlen(name) < suffix + 6u || strncmp(digits, "XXXXXX", 6))
        return errno = EINVAL, -1;
    for (;;) {
        sprintf(text, "%06x", __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) & 0xffffff);
        memcpy(digits, text, 6);
        int made = make(name, flags);
        if (made >= 0 || errno != EEXIST)
            return made;
    }
}

static int new_file(const char *name, int flags)
{
    return open(name, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, 0600);
}

static int new_folder(const char *name, int mode) { return mkdir(name, mode); }

int mkostemps(char *name, int suffix, int flags)
{
    return make_unique(name, suffix, new_file, flags);
}

int mkostemp(char *name, int flags) { return mkostemps(name, 0, flags); }
int mkstemps(char *name, int suffix) { return mkostemps(name, suffix, 0); }
int mkstemp(char *name) { return mkostemps(name, 0, 0); }
char *mkdtemp(char *name) { return make_unique(name, 0, new_folder, 0700) ? NULL : name; }

FILE *tmpfile(void)
{
    Path name;
    sprintf(name, "%s/tmpXXXXXX", shadow());
    int file = mkstemp(name);
    return file < 0 || unlink(name) ? NULL : fdopen(file, "w+");
}

/* On a 64-bit target these are the same functions. */
ALIAS(open64, open) ALIAS(__open_2, open) ALIAS(__open64_2, open) ALIAS(creat64, creat)
ALIAS(openat64, openat) ALIAS(__openat_2, openat) ALIAS(__openat64_2, openat)
ALIAS(fopen64, fopen) ALIAS(freopen64, freopen) ALIAS(truncate64, truncate)
ALIAS(eaccess, euidaccess) ALIAS(tmpfile64, tmpfile) ALIAS(mkstemp64, mkstemp)
ALIAS(mkstemps64, mkstemps) ALIAS(mkostemp64, mkostemp) ALIAS(mkostemps64, mkostemps)
