/* Asks about files as a program that was built for a glibc before 2.33 does. */
#include <fcntl.h>
#include <sys/stat.h>

#ifdef __x86_64__
enum { LAYOUT = 1 };
#else
enum { LAYOUT = 0 };
#endif

int old_stat(int layout, const char *path, struct stat *) __asm__("__xstat");
int old_lstat(int layout, const char *path, struct stat *) __asm__("__lxstat");
int old_fstat(int layout, int fd, struct stat *) __asm__("__fxstat");
int old_fstatat(int layout, int folder, const char *path, struct stat *, int) __asm__("__fxstatat");

int main(void)
{
    struct stat status;
    int fd = open("/dev/null", O_RDONLY);
    return old_stat(LAYOUT, "/missing", &status) != -1 || old_lstat(LAYOUT, "/dev", &status) ||
           old_fstatat(LAYOUT, AT_FDCWD, "/dev/zero", &status, 0) ||
           old_fstat(LAYOUT, fd, &status) || !S_ISCHR(status.st_mode);
}
