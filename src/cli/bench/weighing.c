#include "cli/bench/weighing.h"

#include "bench/words.h"
#include "cli/bench/ladders.h"
#include "cli/record_options.h"

const struct option_spec bench_overhead_options[] = {
    {.name = "overhead",
     .heading = "The cost of profiling",
     .help = "weigh tare record, layer by layer, with any of the options under 'What to record'"},
    {.name = "tool",
     .value = "WORDS",
     .repeats = true,
     .help = "weigh the profiler that these words before a command start; {scratch} in them is a "
             "folder that is emptied after each run"},
    {0},
};

static const char *const *record_words(const struct arguments *arguments, struct arena *arena)
{
    const char *const *words = NULL;
    VECTOR_EACH (given, &arguments->options) {
        if (!option_in_table(record_source_options, given->spec->name))
            continue;
        AUTO_FREE char *word = mem_printf("--%s%s%s", given->spec->name, given->value ? "=" : "",
                                          given->value ? given->value : "");
        words = words_join(arena, words, (const char *[]){arena_strdup(arena, word), NULL});
    }
    return words;
}

struct error *weighing_spell(const char *const *options, struct arena *arena,
                             const char *const **spelt)
{
    static const struct command recording = {.options = {record_source_options}};
    AUTO(arguments_free) struct arguments parsed = {0};
    AUTO(recording_free_options) struct record_options checked = {0};
    TRY(arguments_parse(&recording, (char **)words_join(arena, options, NULL), &parsed));
    if (parsed.operands.count > 0 || parsed.wants_help)
        return error_new("'%s' is no option of a recording",
                         parsed.wants_help ? "--help" : parsed.operands.items[0]);
    *spelt = record_words(&parsed, arena);
    return record_read_sources(&parsed, &checked);
}

bool weighing_is_mentioned(const struct arguments *arguments)
{
    return option_given_of(arguments, bench_overhead_options) ||
           option_given_of(arguments, record_source_options);
}

struct error *weighing_add(struct bench_plan *plan, const struct ladder_wish *wish,
                           struct weighing *weighing)
{
    vector_push(&weighing->ladders, NULL);
    return ladder_add(plan, wish, &vector_last(&weighing->ladders));
}

static struct error *add_ladders(const struct arguments *arguments, struct bench_plan *plan,
                                 struct bench_entry baseline, struct weighing *weighing)
{
    struct ladder_wish wish = {.app = (struct bench_app *)baseline.series.app,
                               .model = baseline,
                               .record_options = record_words(arguments, &plan->arena),
                               .modes = BENCH_ALL_MODES};
    if (option_given(arguments, "overhead"))
        TRY(weighing_add(plan, &wish, weighing));
    wish.record_options = NULL;
    const char *line;
    for (size_t i = 0; (line = option_nth(arguments, "tool", i)); i++) {
        TRY(words_split(&plan->arena, line, &wish.tool));
        if (!wish.tool[0])
            return error_usage("--tool needs the words of a profiler, such as 'perf record -g --'");
        TRY(weighing_add(plan, &wish, weighing));
    }
    return NULL;
}

struct error *weighing_read(const struct arguments *arguments, struct bench_plan *plan,
                            struct weighing *weighing)
{
    if (!weighing_is_mentioned(arguments))
        return NULL;
    const char *const *options = record_words(arguments, &plan->arena);
    if (options && !option_given(arguments, "overhead"))
        return error_usage("%s is an option of tare record, and needs --overhead", options[0]);
    AUTO(recording_free_options) struct record_options checked = {0};
    TRY(record_read_sources(arguments, &checked));
    for (size_t i = 0, count = plan->entries.count; i < count; i++)
        TRY(add_ladders(arguments, plan, plan->entries.items[i], weighing));
    return NULL;
}

void weighing_print(const struct weighing *weighing)
{
    VECTOR_EACH (ladder, &weighing->ladders)
        ladder_print(*ladder, stdout);
}

void weighing_free(struct weighing *weighing)
{
    VECTOR_EACH (ladder, &weighing->ladders)
        ladder_free(*ladder);
    vector_free(&weighing->ladders);
}
