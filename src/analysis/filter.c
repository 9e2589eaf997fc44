#include "analysis/filter.h"

#include "base/pattern.h"
#include "base/suggest.h"

#include <inttypes.h>

void filter_free(struct filter *filter)
{
    vector_free(&filter->processes);
    vector_free(&filter->threads);
    vector_free(&filter->focus);
    vector_free(&filter->ignore);
    vector_free(&filter->stages);
    vector_free(&filter->heaps);
    vector_free(&filter->labels);
}

bool filter_is_called(const char *wanted, int64_t id, const char *name)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, id);
    return strcmp(wanted, digits) == 0 || (*name && strcmp(wanted, name) == 0);
}

/* Marks the threads that are called `wanted`, or whose process is. */
static struct error *mark_threads(const struct snapshot *snapshot, const char *wanted,
                                  bool by_process, bool *marks)
{
    struct suggestions near = {.wanted = wanted};
    bool found = false;
    for (size_t i = 0; i < snapshot->threads.count; i++) {
        const struct snapshot_thread *thread = &snapshot->threads.items[i];
        const struct snapshot_process *process = &snapshot->processes.items[thread->process];
        const char *name = by_process ? process->name : thread->name;
        if (filter_is_called(wanted, by_process ? process->pid : thread->tid, name))
            found = marks[i] = true;
        else if (*name)
            suggestions_offer(&near, name);
    }
    if (found)
        return NULL;
    AUTO_FREE char *hint = suggestions_text(&near, "");
    return error_new("the profile has no %s with the id or name '%s'%s",
                     by_process ? "process" : "thread", wanted, hint);
}

struct error *filter_threads(struct snapshot *snapshot, const struct filter *filter, bool **passes)
{
    if (filter->processes.count + filter->threads.count == 0)
        return NULL;
    TRY(snapshot_need_threads(snapshot));
    size_t count = snapshot->threads.count;
    AUTO_FREE bool *in_process = mem_alloc(count, sizeof(bool));
    AUTO_FREE bool *is_thread = mem_alloc(count, sizeof(bool));
    VECTOR_EACH (wanted, &filter->processes)
        TRY(mark_threads(snapshot, *wanted, true, in_process));
    VECTOR_EACH (wanted, &filter->threads)
        TRY(mark_threads(snapshot, *wanted, false, is_thread));
    *passes = mem_alloc(count, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        (*passes)[i] =
            (in_process[i] || !filter->processes.count) && (is_thread[i] || !filter->threads.count);
    return NULL;
}

struct error *filter_processes(struct snapshot *snapshot, const struct filter *filter,
                               bool **passes)
{
    AUTO_FREE bool *thread_passes = NULL;
    TRY(filter_threads(snapshot, filter, &thread_passes));
    if (!thread_passes)
        return NULL;
    *passes = mem_alloc(snapshot->processes.count, sizeof(bool));
    for (size_t i = 0; i < snapshot->threads.count; i++)
        (*passes)[snapshot->threads.items[i].process] |= thread_passes[i];
    return NULL;
}

struct error *filter_whole_processes(struct snapshot *snapshot, const struct filter *filter,
                                     const char *things, bool **passes)
{
    if (filter->metric ||
        filter->stages.count + filter->threads.count + filter->focus.count + filter->ignore.count >
            0)
        return error_usage("%s are of whole processes: only --process, --since and --until "
                           "choose among them",
                           things);
    TRY(snapshot_need_threads(snapshot));
    return filter_processes(snapshot, filter, passes);
}

/* "[kernel]" is the name of a frame, not a set of letters. */
static struct error *mark_functions(const struct code *code, const char *text,
                                    struct report *report, bool *marks)
{
    AUTO(pattern_free) struct pattern pattern;
    pattern_compile(&pattern, text);
    bool found = false;
    for (uint32_t i = 0; i < code->functions.count; i++) {
        if (pattern_matches(&pattern, code_function_name(code, i)) ||
            (pattern.is_literal && strcmp(code_library_name(code, i), text) == 0))
            found = marks[i] = true;
    }
    if (found)
        return NULL;
    TRY(pattern_fault(&pattern, "a function"));
    report_remark(report, REMARK_WARNING, "no function matches '%s'", text);
    return NULL;
}

/* Sets `holds` for each callsite whose stack holds a function that matches. */
static struct error *mark_stacks(const struct callsites *callsites, const string_list *patterns,
                                 struct report *report, bool *holds)
{
    const struct code *code = &callsites->code;
    AUTO_FREE bool *marks = mem_alloc(code->functions.count, sizeof(bool));
    VECTOR_EACH (pattern, patterns)
        TRY(mark_functions(code, *pattern, report, marks));
    for (size_t i = 0; patterns->count > 0 && i < callsites_count(callsites); i++) {
        uint32_t parent = callsites->parents.items[i];
        holds[i] = (parent != ID_NONE && holds[parent]) ||
                   code_frame_is_marked(code, callsites->frames.items[i], marks);
    }
    return NULL;
}

struct error *filter_callsites(struct snapshot *snapshot, const struct filter *filter,
                               struct report *report, bool **passes)
{
    if (filter->focus.count + filter->ignore.count == 0)
        return NULL;
    TRY(snapshot_need_callsites(snapshot));
    size_t count = callsites_count(&snapshot->callsites);
    AUTO_FREE bool *focused = mem_alloc(count, sizeof(bool));
    AUTO_FREE bool *ignored = mem_alloc(count, sizeof(bool));
    TRY(mark_stacks(&snapshot->callsites, &filter->focus, report, focused));
    TRY(mark_stacks(&snapshot->callsites, &filter->ignore, report, ignored));
    *passes = mem_alloc(count, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        (*passes)[i] = (focused[i] || !filter->focus.count) && !ignored[i];
    return NULL;
}
