#include "bench/history/compare.h"

#include "base/text.h"

#include <inttypes.h>

const char *const compare_axis_names[] = {"program", "tare", "tags", NULL};

/* Shorter starts of a hash would be taken for revisions. */
enum { SHORTEST_PREFIX = 6 };

typedef const char *sitting_key(const struct history_sitting *sitting);

static const char *program_of(const struct history_sitting *sitting)
{
    return sitting->md5sum;
}

static const char *tare_of(const struct history_sitting *sitting)
{
    return sitting->tare_hash;
}

static const char *tag_of(const struct history_sitting *sitting)
{
    return sitting->tag;
}

static const char *machine_of(const struct history_sitting *sitting)
{
    return sitting->machine;
}

static sitting_key *const axis_keys[] = {program_of, tare_of, tag_of};

static bool is_same(const char *text, const char *wanted)
{
    return text && strcmp(text, wanted) == 0;
}

static bool starts_hash(const char *hash, const char *wanted)
{
    return hash && strlen(wanted) >= SHORTEST_PREFIX && starts_with(hash, wanted);
}

static bool answers_to(const struct history_sitting *sitting, enum compare_axis axis,
                       const char *name)
{
    char revision[24];
    snprintf(revision, sizeof revision, "%" PRId64, sitting->revision);
    if (axis == ACROSS_PROGRAM && (is_same(revision, name) || starts_hash(sitting->md5sum, name)))
        return true;
    if (axis == ACROSS_TARE &&
        (is_same(sitting->tare_version, name) || starts_hash(sitting->tare_commit, name) ||
         starts_hash(sitting->tare_hash, name)))
        return true;
    return is_same(sitting->tag, name);
}

/* Of those with a place on the axis. `name`, `other` and `machine` each narrow the choice, or are
 * NULL. Without a name, it must be older than `other`. */
static const struct history_sitting *find_latest(const struct history_line *line,
                                                 enum compare_axis axis, const char *name,
                                                 const struct history_sitting *other,
                                                 const char *machine)
{
    const struct history_sitting *latest = NULL;
    sitting_key *key = axis_keys[axis];
    VECTOR_EACH (sitting, &line->sittings) {
        if (!key(sitting) || (machine && sitting->machine != machine))
            continue;
        if (name ? answers_to(sitting, axis, name)
                 : !other || (sitting < other && key(sitting) != key(other)))
            latest = sitting;
    }
    return latest;
}

static void keep_like(sitting_list *sittings, sitting_key *key, const struct history_sitting *model)
{
    size_t kept = 0;
    VECTOR_EACH (sitting, sittings) {
        if (key(*sitting) == key(model))
            sittings->items[kept++] = *sitting;
    }
    sittings->count = kept;
}

/* Leaves on each side only what is like the last sitting of AFTER. Returns true if BEFORE has no
 * such sitting, and then leaves there what is like its own last one. */
static bool hold_equal(struct line_comparison *comparison, sitting_key *key)
{
    if (!comparison->before.items || !comparison->after.items)
        return false;
    const struct history_sitting *model = vector_last(&comparison->after);
    bool has_like = false;
    VECTOR_EACH (sitting, &comparison->before)
        has_like |= key(*sitting) == key(model);
    keep_like(&comparison->after, key, model);
    keep_like(&comparison->before, key, has_like ? model : vector_last(&comparison->before));
    return !has_like;
}

static bool have_baselines(const sitting_list *sittings)
{
    bool have_all = true;
    VECTOR_EACH (sitting, sittings)
        have_all &= (*sitting)->baseline.mean > 0;
    return have_all;
}

static struct line_comparison compare(const struct history_line *line, enum bench_metric metric,
                                      enum compare_axis axis, double drift,
                                      const struct history_sitting *before,
                                      const struct history_sitting *after)
{
    struct line_comparison comparison = {.line = line, .axis = axis};
    sitting_key *key = axis_keys[axis];
    VECTOR_EACH (sitting, &line->sittings) {
        if (key(sitting) == key(before))
            vector_push(&comparison.before, sitting);
        else if (key(sitting) == key(after))
            vector_push(&comparison.after, sitting);
    }
    comparison.machines_differ = hold_equal(&comparison, machine_of);
    comparison.programs_differ = hold_equal(&comparison, program_of) && axis == ACROSS_TARE;
    comparison.tares_differ = hold_equal(&comparison, tare_of) && axis == ACROSS_PROGRAM;
    bool is_relative = axis == ACROSS_TARE && have_baselines(&comparison.before) &&
                       have_baselines(&comparison.after);
    comparison.drift = history_drift(
        line, metric, axis == ACROSS_TAGS ? GROUP_BY_TAG : GROUP_BY_REVISION, drift, is_relative);
    comparison.change = history_change(&comparison.before, &comparison.after, comparison.drift);
    return comparison;
}

/* A change of modules or data makes no revision, and a gate must not pass for that. */
static bool differ_by_tag_alone(const struct compare_request *request,
                                const struct history_sitting *before,
                                const struct history_sitting *after)
{
    return request->axis == ACROSS_PROGRAM && request->before && before &&
           before->md5sum == after->md5sum && is_same(before->tag, request->before) && after->tag;
}

static struct error *check_name(const struct history *history, enum compare_axis axis,
                                const char *name)
{
    static const char *const things[] = {"revision, md5sum or tag", "build of tare or tag", "tag"};
    VECTOR_EACH (line, &history->lines) {
        if (find_latest(line, axis, name, NULL, NULL))
            return NULL;
    }
    return name ? error_new("there is no %s '%s'; 'tare bench history' lists them", things[axis],
                            name)
                : NULL;
}

struct error *history_compare(const struct history *history, const struct compare_request *request,
                              struct line_comparisons *comparisons)
{
    enum compare_axis axis = request->axis;
    TRY(check_name(history, axis, request->before));
    TRY(check_name(history, axis, request->after));
    VECTOR_EACH (line, &history->lines) {
        const struct history_sitting *after = find_latest(line, axis, request->after, NULL, NULL);
        if (!after)
            continue;
        const struct history_sitting *before =
            find_latest(line, axis, request->before, after, after->machine);
        before = before ? before : find_latest(line, axis, request->before, after, NULL);
        enum compare_axis own = differ_by_tag_alone(request, before, after) ? ACROSS_TAGS : axis;
        if (before && axis_keys[own](before) != axis_keys[own](after))
            vector_push(&comparisons->of_lines,
                        compare(line, history->metric, own, request->drift, before, after));
        else
            vector_push(&comparisons->unpaired, line);
    }
    return NULL;
}

void line_comparisons_free(struct line_comparisons *comparisons)
{
    VECTOR_EACH (comparison, &comparisons->of_lines) {
        vector_free(&comparison->before);
        vector_free(&comparison->after);
    }
    vector_free(&comparisons->of_lines);
    vector_free(&comparisons->unpaired);
}
