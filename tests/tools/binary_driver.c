/* Prints what tare makes of an ELF file, or how it gets hold of one:
 *
 *   binary_driver show FILE                      "KEY VALUE" lines
 *   binary_driver mapping FILE OFFSET LENGTH     the address of the mapping's first byte
 *   binary_driver find PATH ID SIZE MTIME [FOLDER...]
 *   binary_driver fetch ID debug|executable MILLISECONDS SIZE_LIMIT [cancel] */
#include "base/clock.h"
#include "base/file.h"
#include "symbols/debuginfod.h"
#include "symbols/section.h"

#include <inttypes.h>

static uint64_t number(const char *text)
{
    return strtoull(text, NULL, 0);
}

static void show_part(const char *key, const struct binary *binary,
                      bool (*get)(const struct binary *, struct binary_bytes *))
{
    AUTO(binary_bytes_free) struct binary_bytes part = {0};
    if (!get(binary, &part))
        return;
    printf("%s %" PRIu64 " ", key, part.address);
    for (size_t i = 0; i < part.size; i++)
        printf("%02x", part.bytes[i]);
    putchar('\n');
}

static struct error *show(char **arguments)
{
    AUTO_CLOSE int fd = file_open_regular(arguments[0]);
    AUTO(binary_close) struct binary binary;
    TRY(binary_open(fd, arguments[0], &binary));
    if (arguments[1]) {
        uint64_t offset = number(arguments[1]);
        const struct binary_segment *segment =
            binary_mapped_segment(&binary, offset, number(arguments[2]));
        if (!segment)
            return error_new("no executable segment is mapped there");
        printf("%" PRIu64 "\n", offset - segment->offset + segment->address);
        return NULL;
    }
    printf("id %s\nentry %" PRIu64 "\ninterpreter %s\n", binary.build_id, binary.entry,
           binary.interpreter ? binary.interpreter : "");
    show_part(".eh_frame_hdr", &binary, binary_eh_frame_header);
    show_part(".eh_frame", &binary, binary_eh_frame);
    show_part(".debug_frame", &binary, binary_debug_frame);
    return NULL;
}

static struct error *find(char **arguments)
{
    struct binary_identity identity = {arguments[0], arguments[1], number(arguments[2]),
                                       (int64_t)number(arguments[3])};
    AUTO_CLOSE int fd = -1;
    TRY(binary_find(&identity, (const char *const *)arguments + 4, &fd));
    AUTO_FREE char *link = mem_printf("/proc/self/fd/%d", fd);
    AUTO_FREE char *path = realpath(link, NULL);
    puts(path ? path : "");
    return NULL;
}

static bool cancel_soon(void *calls)
{
    return ++*(int *)calls > 50;
}

static struct error *fetch(char **arguments)
{
    int calls = 0;
    struct fetch_request request = {
        .build_id = arguments[0],
        .kind = strcmp(arguments[1], "debug") == 0 ? FETCH_DEBUG_FILE : FETCH_EXECUTABLE,
        .deadline = clock_now() + (int64_t)number(arguments[2]) * MILLISECOND,
        .size_limit = number(arguments[3]),
        .cancelled = arguments[4] ? cancel_soon : NULL,
        .context = &calls};
    AUTO_FREE char *path = NULL;
    TRY(debuginfod_fetch(&request, &path));
    puts(path);
    return NULL;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    struct error *error = NULL;
    if (strcmp(arguments[1], "find") == 0)
        error = find(arguments + 2);
    else if (strcmp(arguments[1], "fetch") == 0)
        error = fetch(arguments + 2);
    else
        error = show(arguments + 2);
    if (!error)
        return 0;
    fprintf(stderr, "%s\n", error->message);
    error_free(error);
    return 3; /* the sanitizers exit with 1 */
}
