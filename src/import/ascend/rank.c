#include "import/ascend/rank.h"

#include "base/file.h"
#include "base/text.h"
#include "codec/json_reader.h"
#include "store/value.h"

#include <dirent.h>

enum { LARGEST_INFO = 1 << 20, MOST_RANK_DIGITS = 9 };

static int64_t number_between(const char *name, const char *prefix, const char *suffix)
{
    const char *digits = text_after(name, prefix);
    if (!digits)
        return NO_NUMBER;
    size_t count = strspn(digits, "0123456789");
    if (count == 0 || count > MOST_RANK_DIGITS || !starts_with(digits + count, suffix))
        return NO_NUMBER;
    return strtoll(digits, NULL, 10);
}

static int64_t rank_in_info(const char *path, int64_t named_rank)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    struct error *error = file_read(path, LARGEST_INFO, &text, &size);
    if (error) {
        error_free(error);
        return named_rank;
    }
    struct input input = input_of_text(path, text, size);
    AUTO(json_reader_free) struct json_reader reader = {.input = &input};
    int64_t rank = named_rank;
    if (json_next_document(&reader) && json_enter_object(&reader)) {
        while (json_next_key(&reader)) {
            if (json_key_is(&reader, "rank_id"))
                json_integer(&reader, 0, &rank);
        }
    }
    return rank < 0 ? named_rank : rank;
}

static int64_t rank_in_folder(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return NO_NUMBER;
    int64_t rank = NO_NUMBER, found = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int64_t named_rank = number_between(entry->d_name, "profiler_info_", ".json");
        if (named_rank == NO_NUMBER || found++ > 0)
            continue;
        AUTO_FREE char *path = mem_printf("%s/%s", folder, entry->d_name);
        rank = rank_in_info(path, named_rank);
    }
    closedir(listing);
    return found == 1 ? rank : NO_NUMBER;
}

int64_t ascend_rank_near(const char *path)
{
    const char *name = path_basename(path);
    AUTO_FREE char *folder = mem_printf("%.*s.", (int)(name - path), path);
    AUTO_FREE char *above = mem_printf("%s/..", folder);
    int64_t rank = rank_in_folder(folder);
    if (rank == NO_NUMBER)
        rank = rank_in_folder(above);
    return rank == NO_NUMBER ? number_between(name, "ascend_pytorch_profiler_", ".db") : rank;
}
