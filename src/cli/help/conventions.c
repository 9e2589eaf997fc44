#include "cli/help/conventions.h"

#include <stddef.h>

const char *const conventions[] = {
    "Wherever a PROFILE is read, any file or folder that tare import takes serves too, and - is "
    "standard input. Data goes to standard output, and messages and progress to standard error. "
    "--json prints an array of objects, and --csv follows RFC 4180, with a header.",
    "A value follows its option as the next word or after =. One in brackets is optional, and "
    "needs the =. Of an option that is not repeatable, the last use counts. -- ends the options.",
    "SECONDS is a number, with a unit if you like: 1.5, 250ms, 10m, 1h. So is BYTES: 4096, 64K, "
    "1.5G, in powers of 1,024.",
    NULL,
};

const struct term exit_statuses[] = {
    {"0", "success"},
    {"1", "a failure, or a threshold of --fail-over was passed"},
    {"2", "a wrong call"},
    {"any",
     "record, causal and preload exit as their command does. Like env, preload exits with 126 "
     "or 127 if it cannot start it"},
    {0},
};

const struct term environment_variables[] = {
    {"TARE_REPORT", "1 makes a program that uses tare.h print its stages at exit"},
    {"TARE_CLOCK", "monotonic keeps tare.h from using the cycle counter"},
    {"TARE_BENCH_DB", "the benchmark database, in place of --db"},
    {"TARE_CUPTI", "the CUPTI library that --devices loads into a CUDA program"},
    {"TARE_SPARK", "the conda or virtual environment that has Spark, for tare fleet"},
    {"DEBUGINFOD_URLS", "the servers that are asked for debug files"},
    {"MYSQL_PWD", "the password for a benchmark database on a server"},
    {"XDG_DATA_HOME", "stands for ~/.local/share"},
    {"TMPDIR", "where sorts and imports put what does not fit in memory"},
    {"BROWSER", "what tare view starts, in place of xdg-open"},
    {"NO_COLOR", "turns colour off, unless it is empty"},
    {0},
};

const struct term usual_files[] = {
    {"profile.tare", "the profile that is written or read when none is named"},
    {"~/.local/share/tare/bench.db", "the runs of tare bench"},
    {0},
};
