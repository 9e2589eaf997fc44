#include "bench/overhead/profiler.h"

#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "bench/words.h"
#include "wire/switches.h"

#define SCRATCH_MARK "{scratch}"
#define STOPWATCH_MARK "{stopwatch}"

typedef VECTOR(const char *) word_list;

static const char *const *keep_words(struct arena *arena, word_list *words)
{
    vector_push(words, NULL);
    return arena_copy(arena, (const void *)words->items, words->count * sizeof *words->items);
}

static const char *keep_text(struct arena *arena, char *text)
{
    const char *kept = arena_strdup(arena, text);
    free(text);
    return kept;
}

/* NULL unless the word at `at` is that option. */
static const char *option_value(const char *const *at, const char *letter, const char *name)
{
    const char *rest = text_after(*at, name);
    if (rest && *rest)
        return *rest == '=' ? rest + 1 : NULL;
    if (!rest)
        rest = text_after(*at, letter);
    return rest && !*rest ? at[1] : rest;
}

static const char *const *events_of(struct arena *arena, const char *const *options)
{
    AUTO_VECTOR word_list events = {0};
    for (; options && *options; options++) {
        const char *list = option_value(options, "-e", "--event");
        for (char *rest = list ? arena_strdup(arena, list) : NULL; rest;)
            vector_push(&events, strsep(&rest, ","));
    }
    return keep_words(arena, &events);
}

static const char *label_of(struct arena *arena, const struct ladder_wish *wish)
{
    if (wish->label)
        return wish->label;
    const char *const *words =
        wish->tool
            ? wish->tool
            : words_join(arena, (const char *[]){"tare", "record", NULL}, wish->record_options);
    size_t count = words_count(words);
    count -= count > 1 && strcmp(words[count - 1], "--") == 0;
    return keep_text(arena, shell_join((char *const *)words, count));
}

/* The last of the options counts, as it does for tare record. */
static uint32_t device_switches(const char *const *options)
{
    uint32_t switches = 0;
    for (; options && *options; options++) {
        const char *rest = text_after(*options, "--devices");
        if (rest && (*rest != '-' || !switches))
            wire_parse_switches(*rest == '=' ? rest + 1 : NULL, &switches);
    }
    return switches;
}

/* The columns have ROCm's names, and serve any runtime. */
static bench_figures switches_of(struct arena *arena, const char *const *options)
{
    uint32_t on = device_switches(options);
    const struct bench_figure switches[] = {
        {"marker_trace", !on || on & WIRE_MARKERS}, /* without --devices, those of tare.h */
        {"kernel_rename", 0},
        {"group_by_queue", 0},
        {"kernel_trace", (on & WIRE_KERNELS) != 0},
        {"hsa_trace", 0},
        {"hip_runtime_trace", (on & WIRE_RUNTIME_CALLS) != 0},
        {"hip_compiler_trace", 0},
        {"memory_copy_trace", (on & WIRE_COPIES) != 0},
        {"memory_allocation_trace", (on & WIRE_ALLOCATIONS) != 0},
        {"scratch_memory_trace", 0},
        {"dispatch_counter_collection", 0},
        {"rccl_trace", (on & WIRE_COMMUNICATION) != 0},
        {"rocdecode_trace", 0},
        {"rocjpeg_trace", 0},
        {"pc_sampling_host_trap", 0},
        {"pc_sampling_stocastic", 0},
        {"advanced_thread_trace", 0},
    };
    return (bench_figures){.items = arena_copy(arena, switches, sizeof switches),
                           .count = COUNT_OF(switches)};
}

const struct bench_config *profiler_config(struct arena *arena, const struct ladder_wish *wish,
                                           enum bench_mode mode)
{
    struct bench_config config = {.label = "baseline", .mode = mode};
    if (mode != BENCH_BASELINE) {
        config.label = label_of(arena, wish);
        config.tool = wish->tool;
    }
    if (mode != BENCH_BASELINE && !wish->tool) {
        config.record_options = wish->record_options;
        config.events = events_of(arena, wish->record_options);
        config.switches = switches_of(arena, wish->record_options);
    }
    return arena_copy(arena, &config, sizeof config);
}

static bool is_perf(const char *const *tool)
{
    return strcmp(path_basename(tool[0]), "perf") == 0 && tool[1];
}

bool profiler_has_stopwatch(const char *const *tool)
{
    if (strcmp(tool[words_count(tool) - 1], STOPWATCH_MARK) == 0)
        return true;
    bool follows_children = is_perf(tool);
    for (; *tool; tool++)
        follows_children &= strcmp(*tool, "-i") != 0 && strcmp(*tool, "--no-inherit") != 0;
    return follows_children;
}

/* It would replace the user's perf.data, and then the copy that it keeps of that. */
static bool is_perf_without_output(const char *const *tool)
{
    if (!is_perf(tool) || strcmp(tool[1], "record") != 0)
        return false;
    for (; *tool; tool++) {
        if (option_value(tool, "-o", "--output"))
            return false;
    }
    return true;
}

static const char *expand(struct arena *arena, const char *word, const struct scratch *scratch)
{
    const char *mark = strstr(word, SCRATCH_MARK);
    if (!mark)
        return word;
    return keep_text(arena, mem_printf("%.*s%s%s", (int)(mark - word), word, scratch->folder,
                                       mark + strlen(SCRATCH_MARK)));
}

static const char *const *tool_words(struct arena *arena, const char *const *tool, const char *tare,
                                     const struct scratch *scratch)
{
    AUTO_VECTOR word_list words = {0};
    for (size_t i = 0; tool[i] && strcmp(tool[i], STOPWATCH_MARK) != 0; i++) {
        vector_push(&words, expand(arena, tool[i], scratch));
        if (i == 1 && is_perf_without_output(tool))
            vector_push(&words, expand(arena, "--output=" SCRATCH_MARK "/perf.data", scratch));
    }
    if (profiler_has_stopwatch(tool)) {
        vector_push(&words, keep_text(arena, path_in_own_folder(tare, "tare-stopwatch")));
        vector_push(&words, scratch->stats_path);
    }
    return keep_words(arena, &words);
}

const char *const *profiler_words(struct arena *arena, const struct bench_config *config,
                                  const char *tare, const struct scratch *scratch)
{
    static const char *const modes[BENCH_MODE_COUNT] = {
        [BENCH_DISABLED_CONTEXTS] = "--mode=disabled",
        [BENCH_CALLBACK_OVERHEAD] = "--mode=callback",
        [BENCH_BUFFER_OVERHEAD] = "--mode=buffer",
        [BENCH_TOOL_OVERHEAD] = "--mode=full"};
    if (config->mode == BENCH_BASELINE)
        return NULL;
    if (config->tool)
        return tool_words(arena, config->tool, tare, scratch);
    /* These come last, so that they count whatever the options say. */
    const char *own[] = {modes[config->mode],
                         "--quiet",
                         expand(arena, "--output=" SCRATCH_MARK "/%p.tare", scratch),
                         "--stats",
                         scratch->stats_path,
                         "--",
                         NULL};
    const char *const *start =
        words_join(arena, (const char *[]){tare, "record", NULL}, config->record_options);
    return words_join(arena, start, own);
}
