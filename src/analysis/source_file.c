#include "analysis/source_file.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIZE_LIMIT = 256 << 20 };

/* NULL if the map is not about this path. OLD matches whole parts of a path. */
static char *apply_map(const char *path, const char *map)
{
    const char *equals = strchr(map, '=');
    if (!equals)
        return NULL;
    size_t length = (size_t)(equals - map);
    while (length > 0 && map[length - 1] == '/')
        length--;
    if (strncmp(path, map, length) != 0 || (length > 0 && path[length] && path[length] != '/'))
        return NULL;
    const char *rest = path + length, *folder = equals[1] ? equals + 1 : ".";
    return mem_printf("%s%s%s", folder, *rest && *rest != '/' ? "/" : "", rest);
}

static char *locate(const char *path, const string_list *maps, const char *folder)
{
    VECTOR_EACH (map, maps) {
        char *moved = apply_map(path, *map);
        if (moved)
            return moved;
    }
    if (path[0] != '/' && folder && access(path, F_OK) != 0) {
        AUTO_FREE char *inside = mem_printf("%s/%s", folder, path);
        if (access(inside, F_OK) == 0)
            return TAKE(inside);
    }
    return mem_strdup(path);
}

/* Lines end as they do for compilers: with LF, CRLF or CR. */
static void split_lines(struct source_file *file)
{
    char *at = file->bytes + utf8_mark_size(file->bytes);
    while (*at) {
        vector_push(&file->lines, at);
        char *end = at + strcspn(at, "\r\n");
        at = end + (end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
    }
}

/* What is hidden below a root, as .env and .git are, is no source. A file that is missing gets the
 * same answer, so nothing is told of what lies outside. */
static struct error *check_roots(const char *path, const string_list *roots)
{
    AUTO_FREE char *real = realpath(path, NULL);
    VECTOR_EACH (root, roots) {
        size_t length = strcmp(*root, "/") == 0 ? 0 : strlen(*root);
        if (real && strncmp(real, *root, length) == 0 && real[length] == '/' &&
            !strstr(real + length, "/."))
            return NULL;
    }
    return error_new("%s is not among the files that --source-root allows", path);
}

struct error *source_file_read(const char *path, const string_list *maps, const string_list *roots,
                               const char *folder, struct source_file *file)
{
    file->path = locate(path, maps, folder);
    if (roots)
        TRY(check_roots(file->path, roots));
    struct stat status;
    if (stat(file->path, &status) != 0)
        return error_errno(errno, "cannot read %s", file->path);
    if (!S_ISREG(status.st_mode))
        return error_new("cannot read %s: it is not a regular file", file->path);
    file->modified_ns = status.st_mtim.tv_sec < INT64_MAX / SECOND - 1 && status.st_mtim.tv_sec > 0
                            ? timespec_ns(status.st_mtim)
                            : 0;
    /* The files of /proc claim to be empty, and reading some of them has effects. */
    if (status.st_size == 0)
        return NULL;
    size_t size;
    TRY(file_read(file->path, SIZE_LIMIT, &file->bytes, &size));
    if (strlen(file->bytes) < size)
        return error_new("cannot show %s: it is binary or UTF-16, not UTF-8 text", file->path);
    split_lines(file);
    return NULL;
}

void source_file_free(struct source_file *file)
{
    free(file->path);
    free(file->bytes);
    vector_free(&file->lines);
}

bool source_file_is_at_hand(const char *path, const char *folder)
{
    AUTO_FREE char *located = locate(path, &(string_list){0}, folder);
    return access(located, R_OK) == 0;
}
