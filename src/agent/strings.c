/* The agent's own copies of the functions that compilers call. libc's may be interposed by a
 * sanitizer, which must not run in a signal handler that it knows nothing of. */
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memset(void *to, int byte, size_t size);
size_t strlen(const char *text);

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    char *out = to;
    const char *in = from;
    size_t done = 0;
    for (; size - done >= sizeof(any_word); done += sizeof(any_word))
        *(any_word *)(out + done) = *(const any_word *)(in + done);
    for (; done < size; done++)
        out[done] = in[done];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    char *out = to;
    size_t done = 0;
    for (; size - done >= sizeof(any_word); done += sizeof(any_word))
        *(any_word *)(out + done) = (uint8_t)byte * UINT64_C(0x0101010101010101);
    for (; done < size; done++)
        out[done] = (char)byte;
    return to;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}
