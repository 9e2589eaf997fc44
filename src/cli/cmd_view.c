#include "base/clock.h"
#include "base/file.h"
#include "base/quantity.h"
#include "base/sqlite_header.h"
#include "bench/database/database.h"
#include "cli/destination.h"
#include "cli/report_options.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"
#include "cli/view/serve.h"
#include "server/saved_page.h"

#include <errno.h>

enum {
    USUAL_PAGE_BYTES = 10 << 20,
    MOST_PAGE_BYTES = 500 << 20, /* about the longest string that browsers hold */
};

static const struct option_spec options[] = {
    {.name = "port",
     .value = "N",
     .help = "listen on this port of 127.0.0.1 (default: a free one)"},
    {.name = "no-open", .help = "only print the address, and start no browser"},
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "start no server, and write one HTML page that stands alone"},
    {.name = "max-size",
     .value = "BYTES",
     .help = "the limit of that page, such as 800K (default: 10M)"},
    {.name = "base", .value = "FILE", .help = "compare flame graphs with this earlier profile"},
    {.name = "db", .value = "FILE|URL", .help = "also show this benchmark database"},
    {.name = "source-root",
     .value = "FOLDER",
     .help = "show source files from below this folder (default: the current one)",
     .repeats = true},
    {.name = "source-map",
     .value = "OLD=NEW",
     .help = "files that were in the folder OLD are now in NEW, and may be shown",
     .repeats = true},
    {.name = "sql-timeout",
     .value = "SECONDS",
     .help = "stop a query after this long (default: 10)"},
    {0},
};

static struct error *allow_folder(struct site *site, const char *folder)
{
    char *real = realpath(folder, NULL);
    if (!real)
        return error_errno(errno, "cannot use the source folder %s", folder);
    vector_push(&site->source_roots, real);
    return NULL;
}

/* Being there is no leave to show all of the machine, or the keys in the home folder. */
static void allow_current_folder(struct site *site)
{
    AUTO_FREE char *here = realpath(".", NULL);
    AUTO_FREE char *home = getenv("HOME") ? realpath(getenv("HOME"), NULL) : NULL;
    if (here && strcmp(here, "/") != 0 && !(home && strcmp(here, home) == 0))
        vector_push(&site->source_roots, TAKE(here));
}

static struct error *read_sources(const struct arguments *arguments, struct site *site)
{
    TRY(read_source_maps(arguments, &site->source_maps));
    VECTOR_EACH (map, &site->source_maps) {
        const char *folder = strchr(*map, '=') + 1;
        TRY(allow_folder(site, *folder ? folder : "."));
    }
    const char *root;
    for (size_t i = 0; (root = option_nth(arguments, "source-root", i)); i++)
        TRY(allow_folder(site, root));
    /* A page is passed on, so it holds no source that was not asked for. */
    if (!option_given(arguments, "source-root") && !option_given(arguments, "output"))
        allow_current_folder(site);
    return NULL;
}

/* Of a folder too, which may end in a slash. */
static char *name_of(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    AUTO_FREE char *trimmed = mem_printf("%.*s", (int)length, path);
    return mem_strdup(strcmp(path, "-") == 0 ? "standard input" : path_basename(trimmed));
}

static bool names_benchmarks(const char *text)
{
    return address_is_url(text) ||
           sqlite_header_of(text).application_id == BENCHMARKS_APPLICATION_ID;
}

static struct error *open_benchmarks(const char *text, bool is_alone, struct site *site)
{
    AUTO(address_free) struct address address = {0};
    AUTO_DISCONNECT struct bench_db *database = NULL;
    TRY(address_parse(text, &address));
    TRY(bench_db_open(&address, BENCH_DB_READ, &database));
    site->benchmarks = text;
    if (is_alone)
        site->name = name_of(address.name);
    return NULL;
}

static struct error *open_site(const struct arguments *arguments, struct site *site)
{
    TRY(option_seconds(arguments, "sql-timeout", &site->query_time_limit_ns));
    if (site->query_time_limit_ns == 0)
        return error_usage("--sql-timeout must be above 0");
    TRY(read_sources(arguments, site));
    struct profile_paths paths = read_profile_paths(arguments, 0);
    const char *first = paths.items[0], *benchmarks = option_text(arguments, "db", NULL);
    char *base = (char *)option_text(arguments, "base", NULL);
    bool is_alone =
        benchmarks ? arguments->operands.count == 0 : paths.count == 1 && names_benchmarks(first);
    if (is_alone && base)
        return error_usage("--base needs a profile to compare with");
    if (is_alone || benchmarks)
        TRY(open_benchmarks(benchmarks ? benchmarks : first, is_alone, site));
    if (is_alone)
        return NULL;
    site->name = paths.count == 1 ? name_of(first) : mem_printf("%zu inputs", paths.count);
    terminal_status("reading %s", site->name);
    TRY(store_pool_open(paths.items, paths.count, &site->profile));
    site->base_name = base ? name_of(base) : NULL;
    return base ? store_pool_open(&base, 1, &site->base) : NULL;
}

static void close_site(struct site *site)
{
    store_pool_close(site->profile);
    store_pool_close(site->base);
    free(site->name);
    free(site->base_name);
    VECTOR_EACH (root, &site->source_roots)
        free((char *)*root);
    vector_free(&site->source_roots);
    vector_free(&site->source_maps);
}

static struct error *check_page_options(const struct arguments *arguments, const char *path)
{
    if (option_given(arguments, "port"))
        return error_usage("-o starts no server, so --port does not apply");
    struct profile_paths paths = read_profile_paths(arguments, 0);
    bool is_input = paths_are_same_file(option_text(arguments, "base", NULL), path) ||
                    paths_are_same_file(option_text(arguments, "db", NULL), path);
    for (size_t i = 0; i < paths.count; i++)
        is_input |= paths_are_same_file(paths.items[i], path);
    return is_input ? error_usage("%s is being read, and cannot be the page too", path) : NULL;
}

static struct error *write_page(const struct arguments *arguments, const char *path,
                                struct site *site)
{
    int64_t most_bytes = USUAL_PAGE_BYTES;
    struct web_page page;
    TRY(check_page_options(arguments, path));
    TRY(option_bytes(arguments, "max-size", MOST_PAGE_BYTES, &most_bytes));
    TRY(web_page_get(&page));
    TRY(open_site(arguments, site));

    AUTO(replacement_close) struct replacement file = {0};
    struct saved_page saved = {0};
    TRY(destination_open(path, &file));
    bool is_standard = !file.stream;
    terminal_status("working out the page's answers");
    TRY(saved_page_write(site, &page, (size_t)most_bytes, destination_stream(&file), &saved));
    AUTO_FREE char *left_out = saved.left_out;
    TRY(destination_commit(&file));
    terminal_message("wrote %s (%s); SQL, ranges of time and the finest details need the profile",
                     is_standard ? "the page" : path, format_bytes((int64_t)saved.size).text);
    if (left_out)
        terminal_message("left out for size, which --max-size raises: %s", left_out);
    else
        terminal_message("nothing was left out for size");
    return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    AUTO(close_site)
    struct site site = {
        .query_time_limit_ns = 10 * SECOND,
        .read_options = read_request_parameters,
    };
    serve_guard_files();
    const char *page = option_text(arguments, "output", NULL);
    if (page)
        return write_page(arguments, page, &site);
    if (option_given(arguments, "max-size"))
        return error_usage("--max-size is that of the page which -o writes");

    int64_t port = 0;
    struct http_server server = {0};
    TRY(option_integer(arguments, "port", 0, UINT16_MAX, &port));
    TRY(http_prepare(&server));
    TRY(open_site(arguments, &site));
    return serve(&server, &site, (uint16_t)port, !option_given(arguments, "no-open"));
}

static const struct example examples[] = {
    {"tare view profile.tare", "Open a profile in the browser"},
    {"tare view --base before.tare after.tare", "See what changed"},
    {"tare view -o page.html profile.tare", "Write a page to attach to a bug report"},
    {0},
};

const struct command view_command = {
    .name = "view",
    .summary = "explore a profile in the browser",
    .usage = "[OPTION]... [PROFILE | INPUT... | BENCHMARK-DATABASE]",
    .description = "It serves the page on this machine alone, to whoever has the address that it "
                   "prints, until Ctrl-C. A profile that is being recorded can be watched. "
                   "PROFILE is " USUAL_PROFILE " unless it is given.",
    .options = {options},
    .examples = examples,
    .run = run,
};
