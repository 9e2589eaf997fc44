#include "cli/diffing.h"
#include "cli/fleet/answers.h"
#include "cli/report_options.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"
#include "export/fleet/rows.h"

#define USUAL_BUCKET_NS INT64_C(60000000000)

static const struct option_spec spark_options[] = {
    {.name = "master",
     .value = "URL",
     .heading = "Spark",
     .help = "the cluster, as Spark names it (default: Spark's own setting, or local[*])"},
    {.name = "conf", .value = "KEY=VALUE", .help = "a setting of Spark's", .repeats = true},
    {0},
};

static const struct option_spec bucket_options[] = {
    {.name = "bucket",
     .value = "SECONDS",
     .help = "sum samples over stretches of this length (default: 60)"},
    {0},
};

static const struct option_spec ingest_options[] = {
    {.name = "label",
     .value = "KEY=VALUE",
     .help = "give the new files this label, unless they have one of the key",
     .repeats = true},
    {.name = "unfinished",
     .help = "also take files that are cut short, or whose recorder was killed"},
    {.name = "tare",
     .value = "PATH",
     .help = "where the executors have tare (default: this one is sent to them)"},
    {0},
};

static const struct option_spec stack_options[] = {
    {.name = "metric", .value = "NAME", .help = "what to weigh stacks by (default: cpu)"},
    {.name = "process", .value = "NAME", .help = "only processes of this name", .repeats = true},
    {.name = "thread", .value = "NAME", .help = "only threads of this name", .repeats = true},
    PATTERN_OPTIONS,
    {0},
};

static const struct option_spec top_options[] = {
    {.name = "by",
     .value = "KEY",
     .words = top_keys,
     .help = "function (the default), line, file, library, thread or process"},
    {.name = "sort",
     .value = "KEY",
     .words = top_orders,
     .help = "self (the default), total or name"},
    LIMIT_OPTION("at most N rows"),
    {0},
};

static const struct option_spec side_options[] = {
    {.name = "before",
     .value = "WHICH",
     .help = "a label as KEY=VALUE, or times as SINCE..UNTIL with either left out",
     .repeats = true},
    {.name = "after", .value = "WHICH", .help = "the same for the other side", .repeats = true},
    {0},
};

static const char *const place_keys[] = {PLACE_KEYS, NULL};

static const struct option_spec ranks_options[] = {
    {.name = "by", .value = "KEY,...", .words = place_keys, .help = "any of rank, device and step"},
    {.name = "rank", .value = "N,...", .help = "only the rows of these ranks", .repeats = true},
    {.name = "step", .value = "N,...", .help = "only these steps", .repeats = true},
    LIMIT_OPTION("at most N rows"),
    {.name = "max-collectives",
     .value = "N",
     .help = "compare the steps with the most waiting, up to N collectives over all ranks "
             "(default: 1000000)"},
    {0},
};

static struct error *check_operands(const struct arguments *arguments, size_t count)
{
    if (arguments->operands.count == count)
        return NULL;
    return error_usage("the form is: tare %s %s", arguments->command->name,
                       arguments->command->usage);
}

static struct error *read_bucket(const struct arguments *arguments, int64_t *bucket_ns)
{
    *bucket_ns = USUAL_BUCKET_NS;
    TRY(option_seconds(arguments, "bucket", bucket_ns));
    return *bucket_ns > 0 ? NULL : error_usage("--bucket must be longer than 0");
}

static struct error *run_ingest(const struct arguments *arguments, int *status)
{
    (void)status;
    int64_t bucket_ns;
    if (arguments->operands.count < 2)
        return check_operands(arguments, 2);
    TRY(read_bucket(arguments, &bucket_ns));
    return fleet_show_table(arguments);
}

static struct error *run_top(const struct arguments *arguments, int *status)
{
    (void)status;
    TRY(check_operands(arguments, 1));
    return fleet_show_top(arguments);
}

static struct error *run_diff(const struct arguments *arguments, int *status)
{
    TRY(check_operands(arguments, 1));
    if (!option_given(arguments, "before") || !option_given(arguments, "after"))
        return error_usage("choose the two sides with --before and --after");
    return fleet_show_diff(arguments, status);
}

static struct error *run_ranks(const struct arguments *arguments, int *status)
{
    (void)status;
    int64_t most;
    TRY(check_operands(arguments, 1));
    TRY(option_integer(arguments, "max-collectives", 1, INT32_MAX, &most));
    return fleet_show_ranks(arguments);
}

static struct error *run_sql(const struct arguments *arguments, int *status)
{
    (void)status;
    TRY(check_operands(arguments, 2));
    return fleet_show_table(arguments);
}

static struct error *run_profile(const struct arguments *arguments, int *status)
{
    (void)status;
    TRY(check_operands(arguments, 1));
    return fleet_write_profile(arguments);
}

static struct error *run_rows(const struct arguments *arguments, int *status)
{
    (void)status;
    int64_t bucket_ns;
    AUTO(snapshot_close) struct snapshot snapshot = {0};
    TRY(check_operands(arguments, 1));
    TRY(read_bucket(arguments, &bucket_ns));
    TRY(open_any_profile(read_profile_paths(arguments, 0), IMPORT_FOR_VIEWS, &snapshot));
    TRY(fleet_rows_write(&snapshot, bucket_ns, stdout));
    return terminal_flush_output();
}

static const struct example ingest_examples[] = {
    {"tare fleet ingest tables/ profiles/", "Add what is new in a folder"},
    {"tare fleet ingest --master yarn --label job=run7 hdfs:///tables 'hdfs:///run7/*.json.gz'",
     "Add a job's traces on a cluster"},
    {0},
};

static const struct command ingest_command = {
    .name = "fleet ingest",
    .summary = "add the files that are new to the tables",
    .usage = "[OPTION]... TABLES INPUT...",
    .description = "An INPUT is a file, a folder or a pattern on any of Spark's file systems. "
                   "Files are told by their content, so none counts twice. Those that cannot be "
                   "read, or are still being written, are listed and tried again the next time.",
    .options = {ingest_options, bucket_options, format_options, spark_options},
    .examples = ingest_examples,
    .run = run_ingest,
};

static const struct example top_examples[] = {
    {"tare fleet top --label service=api --since 1h tables/", "See one service's last hour"},
    {0},
};

static const struct command top_command = {
    .name = "fleet top",
    .summary = "show the heaviest functions of all profiles",
    .usage = "[OPTION]... TABLES",
    .options = {fleet_choice_options, stack_options, top_options, format_options, spark_options},
    .examples = top_examples,
    .run = run_top,
};

static const struct example diff_examples[] = {
    {"tare fleet diff --before version=41 --after version=42 tables/", "Compare two versions"},
    {"tare fleet diff --label service=api --before 25h..24h --after 1h.. tables/",
     "Compare the last hour with the same hour of yesterday"},
    {0},
};

static const struct command fleet_diff_command = {
    .name = "fleet diff",
    .summary = "show what changed between two labels or two times",
    .usage = "--before WHICH --after WHICH [OPTION]... TABLES",
    .description = "The length of a side is the sum of the lengths of its profiles, so with "
                   "--normalize time a few hosts compare with many.",
    .options = {side_options, fleet_choice_options, stack_options, diff_options, format_options,
                spark_options},
    .examples = diff_examples,
    .run = run_diff,
};

static const struct example ranks_examples[] = {
    {"tare fleet ranks --label job=run7 tables/", "Find the rank that a job waits for"},
    {0},
};

static const struct command ranks_command = {
    .name = "fleet ranks",
    .summary = "show the slow or hung rank of a job, and why",
    .usage = "[OPTION]... TABLES",
    .options = {fleet_choice_options, ranks_options, format_options, spark_options},
    .examples = ranks_examples,
    .run = run_ranks,
};

static const struct example sql_examples[] = {
    {"tare fleet sql tables/ 'SELECT host, count(*) FROM sources GROUP BY host'",
     "Count each host's profiles"},
    {0},
};

static const struct command sql_command = {
    .name = "fleet sql",
    .summary = "run Spark SQL on the tables",
    .usage = "[OPTION]... TABLES SQL",
    .description = "The tables are files, sources, samples, stacks, frames and spans.",
    .options = {format_options, spark_options},
    .examples = sql_examples,
    .run = run_sql,
};

static const struct example profile_examples[] = {
    {"tare fleet profile --label service=api -o api.tare tables/", "Sum up one service"},
    {0},
};

static const struct command profile_command = {
    .name = "fleet profile",
    .summary = "write the sum of the profiles as an ordinary one",
    .usage = "[-o FILE] [OPTION]... TABLES",
    .options = {profile_output_options, fleet_choice_options, spark_options},
    .examples = profile_examples,
    .run = run_profile,
};

static const struct example rows_examples[] = {
    {"tare fleet rows profile.tare", "See what ingest would store"},
    {0},
};

static const struct command rows_command = {
    .name = "fleet rows",
    .summary = "print one file's rows as lines of JSON, as the executors do",
    .usage = "[--bucket SECONDS] INPUT",
    .options = {bucket_options},
    .examples = rows_examples,
    .run = run_rows,
};

static const struct command *const subcommands[] = {
    &ingest_command, &top_command,     &fleet_diff_command, &ranks_command,
    &sql_command,    &profile_command, &rows_command,       NULL,
};

static const struct example examples[] = {
    {"tare fleet ingest tables/ profiles/", "Turn a folder of profiles into tables"},
    {"tare fleet top tables/", "See where all of them spend their time"},
    {0},
};

const struct command fleet_command = {
    .name = "fleet",
    .summary = "work with thousands of profiles, on Apache Spark",
    .usage = "COMMAND [OPTION]... TABLES [OPERAND]...",
    .description = "TABLES is a folder of Parquet tables on any of Spark's file systems. Spark is "
                   "the conda or virtual environment that TARE_SPARK names, or else the one of "
                   "PYSPARK_PYTHON, SPARK_HOME or the PATH.",
    .options = {spark_options},
    .subcommands = subcommands,
    .examples = examples,
    .operands = OPERANDS_WORDS,
};
