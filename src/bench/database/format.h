/* The benchmark database's format version, and the steps from each version to the next. */
#pragma once

/* Script N makes version N + 1 of version N, and sets that number last. A released one never
 * changes. A server commits each change of a table by itself, so a script must bear being repeated.
 */
struct bench_steps {
    const char *const *scripts;
    int version; /* the number of scripts */
};

extern const struct bench_steps bench_format;
