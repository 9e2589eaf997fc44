#include "runtime/summary/figures.h"
#include "runtime/summary/work.h"

static const char *times(struct summary_work *work, int64_t count)
{
    return count == 1 ? "once" : region_printf(work->region, "%s times", figure_count(count).text);
}

static int64_t count_of(const struct summary_work *work, enum wire_total_kind kind, uint32_t name)
{
    return node_calls(tree_find(&work->tree, kind, name));
}

static void explain_open_stage(struct summary_work *work, const struct node *stage)
{
    int64_t open = 0, threads = 0;
    for (const struct part *part = stage->parts; part; part = part->next) {
        open = add_wrapping(open, part->tally->open);
        threads += part->tally->open != 0;
    }
    const char *name = node_name(&work->tree, stage);
    if (open > threads)
        SUMMARY_NOTE(work,
                     "\"%s\" is still open, and counts until now. It began again inside itself "
                     "%s: unless that is recursion, an end is missing.",
                     name, times(work, open - threads));
    else if (open)
        SUMMARY_NOTE(work, "\"%s\" is still open, and counts until now.", name);
}

/* By name: whether a stage is open, or was left so. */
static const bool *find_unended(struct summary_work *work)
{
    const struct stage_totals *totals = work->tree.totals;
    bool *unended = REGION_NEW(work->region, bool, totals->name_count);
    for (size_t i = 0; i < totals->tally_count; i++) {
        const struct stage_tally *tally = &totals->tallies[i];
        unended[tally->name] |= tally->open || tally->kind == WIRE_LEFT_OPEN;
    }
    return unended;
}

static void explain_stray_end(struct summary_work *work, const struct node *node, bool elsewhere)
{
    /* Ends that came too late are explained with the stage that was cut short. */
    int64_t strays = node_calls(node), late = count_of(work, WIRE_CUT_SHORT, node->name);
    if (late < 0 || strays <= late)
        return;
    SUMMARY_NOTE(work, "\"%s\" was ended %s on a thread where it was not open. %s",
                 node_name(&work->tree, node), times(work, strays - late),
                 elsewhere ? "A stage cannot move between threads; a latency pair can."
                           : "That is ignored.");
}

static void explain(struct summary_work *work, const struct node *node, const bool *unended)
{
    const char *name = node_name(&work->tree, node);
    switch (node->kind) {
    case WIRE_STAGE:
        explain_open_stage(work, node);
        break;
    case WIRE_STRAY_END:
        explain_stray_end(work, node, unended[node->name]);
        break;
    case WIRE_CUT_SHORT:
        SUMMARY_NOTE(work,
                     "\"%s\" was open %s when \"%s\", around it, ended, and ended with it. %s",
                     name, times(work, node_calls(node)), node->parts->tally->cause,
                     count_of(work, WIRE_STRAY_END, node->name) ? "Their ends are out of order."
                                                                : "Its own end is missing.");
        break;
    case WIRE_LEFT_OPEN:
        SUMMARY_NOTE(work, "\"%s\" was open %s when its thread ended, and counts until then.", name,
                     times(work, node_calls(node)));
        break;
    case WIRE_STRAY_REPLY:
        SUMMARY_NOTE(work, "\"%s\" was ended %s with an id that had not begun. That is ignored.",
                     name, times(work, node_calls(node)));
        break;
    case WIRE_REPEATED_BEGIN:
        SUMMARY_NOTE(work, "\"%s\" began %s with an id that had not ended. The later begin counts.",
                     name, times(work, node_calls(node)));
        break;
    default:
        break;
    }
}

void summary_add_warnings(struct summary_work *work)
{
    const struct stage_totals *totals = work->tree.totals;
    const bool *unended = find_unended(work);
    for (size_t i = 0; i < work->tree.node_count; i++)
        explain(work, &work->tree.nodes[i], unended);
    if (totals->lost_events)
        SUMMARY_NOTE(work,
                     "An event was lost %s: memory ran out, a value was not valid, or it came from "
                     "a signal handler or a function that tare was calling.",
                     times(work, (int64_t)totals->lost_events));
    if (totals->skipped_records)
        SUMMARY_NOTE(work, "A record of the totals made no sense %s, and is left out.",
                     times(work, (int64_t)totals->skipped_records));
}
