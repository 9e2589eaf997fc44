#include "cli/rank_files.h"

#include "cli/destination.h"
#include "store/value.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

struct rank_files {
    const struct exporter *exporter;
    const char *output;
    struct profile_paths paths;
    const struct snapshot *snapshot;
};

static bool names_a_folder(const char *output)
{
    struct stat status;
    const char *slash = strrchr(output, '/');
    return (slash && !slash[1]) || (stat(output, &status) == 0 && S_ISDIR(status.st_mode));
}

static struct error *make_folder(const char *path)
{
    if (mkdir(path, 0777) == 0)
        return NULL;
    if (errno != EEXIST)
        return error_errno(errno, "cannot make the folder %s", path);
    if (!names_a_folder(path))
        return error_usage("%s is a file, but several ranks need a folder, or a name with %%r",
                           path);
    return NULL;
}

static struct error *choose_path(const struct rank_files *files, int64_t rank, size_t count,
                                 char **path)
{
    const char *output = files->output, *mark = strstr(output, "%r");
    bool is_standard = strcmp(output, "-") == 0;
    char number[24] = "none";
    if (rank != NO_NUMBER)
        snprintf(number, sizeof number, "%" PRId64, rank);
    if (is_standard && count > 1)
        return error_usage(
            "the profile has %zu ranks, and each needs a file: name a folder with -o", count);
    if (mark) {
        *path = mem_printf("%.*s%s%s", (int)(mark - output), output, number, mark + strlen("%r"));
    } else if (is_standard || (count == 1 && !names_a_folder(output))) {
        *path = mem_strdup(output);
    } else {
        TRY(make_folder(output));
        bool has_rank = rank != NO_NUMBER;
        *path =
            mem_printf("%s/%s%s%s%s", output, files->exporter->rank_file.stem, has_rank ? "_" : "",
                       has_rank ? number : "", files->exporter->rank_file.ending);
    }
    return NULL;
}

/* The owner of `to` checks it for errors. */
static struct error *copy(FILE *from, FILE *to)
{
    char bytes[64 << 10];
    size_t size = sizeof bytes;
    while (size == sizeof bytes && !ferror(to)) {
        size = fread(bytes, 1, sizeof bytes, from);
        fwrite(bytes, 1, size, to);
    }
    return ferror(from) ? error_errno(errno, "cannot read a temporary file") : NULL;
}

static struct error *take(void *context, int64_t rank, size_t count, FILE *content)
{
    const struct rank_files *files = context;
    AUTO_FREE char *path = NULL;
    AUTO(replacement_close) struct replacement file = {0};
    TRY(choose_path(files, rank, count, &path));
    TRY(destination_check(path, files->paths, files->snapshot));
    TRY(destination_open(path, &file));
    TRY(copy(content, destination_stream(&file)));
    return destination_commit(&file);
}

struct error *rank_files_write(const struct exporter *exporter, const char *output,
                               struct profile_paths paths, struct snapshot *snapshot)
{
    struct rank_files files = {exporter, output, paths, snapshot};
    return exporter->write_ranks(snapshot, &(struct rank_receiver){take, &files});
}
