#include "bench/identity/digest.h"

#include "base/clock.h"
#include "base/file.h"

#include <stdint.h>
#include <unistd.h>

#ifdef TARE_HAS_LIBMD

#include <md5.h>

struct error *digest_check(void)
{
    return NULL;
}

#else

struct error *digest_check(void)
{
    return error_new("this tare was built without libmd, which tells builds apart: install its "
                     "headers and build again");
}

typedef int MD5_CTX;
#define MD5Init(state) (void)(state)
#define MD5Update(state, bytes, size) ((void)(state), (void)(bytes), (void)(size))
#define MD5End(state, hex) (void)(state)

#endif

static struct digest finish(MD5_CTX *state)
{
    struct digest digest = {0};
    MD5End(state, digest.hex);
    return digest;
}

struct digest digest_of_bytes(const void *bytes, size_t size)
{
    MD5_CTX state;
    MD5Init(&state);
    MD5Update(&state, bytes, size);
    return finish(&state);
}

struct digest digest_of_lists(const char *const *const *lists, size_t count)
{
    MD5_CTX state;
    MD5Init(&state);
    for (size_t i = 0; i < count; i++) {
        for (const char *const *word = lists[i]; word && *word; word++) {
            MD5Update(&state, (const uint8_t *)"+", 1);
            MD5Update(&state, (const uint8_t *)*word, strlen(*word) + 1);
        }
        MD5Update(&state, (const uint8_t *)"\n", 1);
    }
    return finish(&state);
}

void digest_cache_free(struct digest_cache *cache)
{
    vector_free(&cache->files);
}

static struct digest read_digest(const char *path, const struct stat *status)
{
    enum { BLOCK_BYTES = 1 << 16 };
    AUTO_CLOSE int fd = file_open_regular(path);
    AUTO_FREE uint8_t *block = mem_alloc(BLOCK_BYTES, 1);
    MD5_CTX state;
    MD5Init(&state);
    ssize_t size;
    while ((size = read(fd, block, BLOCK_BYTES)) > 0)
        MD5Update(&state, block, (size_t)size);
    int64_t marks[] = {status->st_size, timespec_ns(status->st_mtim)};
    return size == 0 ? finish(&state) : digest_of_bytes(marks, sizeof marks);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return files_are_same(a, b) && a->st_size == b->st_size &&
           timespec_ns(a->st_ctim) == timespec_ns(b->st_ctim);
}

bool digest_of_file(struct digest_cache *cache, const char *path, struct digest *digest)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    VECTOR_EACH (file, &cache->files) {
        if (is_unchanged(&file->status, &status)) {
            *digest = file->digest;
            return true;
        }
    }
    *digest = read_digest(path, &status);
    vector_push(&cache->files, {status, *digest});
    return true;
}
