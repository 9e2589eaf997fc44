#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *mem_checked(void *memory)
{
    if (!memory)
        mem_exhausted();
    return memory;
}

void *mem_alloc(size_t count, size_t size)
{
    return mem_checked(calloc(count ? count : 1, size ? size : 1));
}

void *mem_resize(void *memory, size_t count, size_t size)
{
    return mem_checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

/* It takes in the pages at both ends: a mapping that is split could no longer be moved to grow. */
void *mem_dense(void *memory)
{
    enum { LEAST_SIZE = 8 << 20 };
    size_t size = malloc_usable_size(memory);
    if (size >= LEAST_SIZE) {
        size_t before = (uintptr_t)memory % (size_t)getpagesize();
        madvise((char *)memory - before, before + size, MADV_HUGEPAGE);
    }
    return memory;
}

char *mem_strdup(const char *text)
{
    return mem_checked(strdup(text));
}

char *mem_vprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return mem_checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *mem_printf(const char *format, ...)
{
    return FORMAT_ARGUMENTS(format);
}

char *mem_join_backwards(const char *const *names, size_t count, const char *joint)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(names[i]) + strlen(joint);
    char *text = mem_alloc(size, 1), *end = text;
    for (size_t i = count; i-- > 0;)
        end = stpcpy(stpcpy(end, names[i]), i > 0 ? joint : "");
    return text;
}

void cleanup_descriptor(const int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

void cleanup_stream(FILE **stream)
{
    if (*stream)
        fclose(*stream);
}
