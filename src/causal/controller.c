#include "causal/controller.h"

#include "base/clock.h"
#include "base/turns.h"
#include "causal/advice.h"
#include "causal/experiment.h"
#include "causal/lead.h"

#include <sys/prctl.h>

#define FIRST_INTERVAL (500 * MICROSECOND)
#define RESTING_INTERVAL (5 * MILLISECOND)
/* Long enough to meet the hot code, which is labelled only once it has been met. */
#define WARM_UP (40 * MILLISECOND)
#define FIRST_LOOK (60 * MILLISECOND)
#define REST (300 * MILLISECOND)
#define PATIENCE_FOR_PROGRESS SECOND
#define TERM_OF_A_LEAD SECOND

struct controller {
    struct lab *lab;
    struct experimenter experimenter;
    struct visit_tally tally;
    int64_t counted_to;
    double undilated_ns; /* of the program's life, since the last review */
    bool has_told_of_rest;
};

static void count_time(struct controller *controller, double dilation)
{
    int64_t now = clock_now();
    double ns = (double)(now - controller->counted_to) / dilation;
    controller->undilated_ns += ns;
    controller->tally.undilated_ns += ns;
    controller->counted_to = now;
}

static double take_time(struct controller *controller)
{
    count_time(controller, 1);
    double ns = controller->undilated_ns;
    controller->undilated_ns = 0;
    return ns;
}

static bool idle(struct controller *controller, enum wire_method method, int64_t ns)
{
    struct lookout *lookout = &controller->experimenter.lookout;
    annex_order(&controller->lab->annex, method, 0, 0);
    lookout->interval_ns = method == WIRE_RESTING ? RESTING_INTERVAL : FIRST_INTERVAL;
    for (int64_t until = clock_now() + ns; lookout->time < until;) {
        if (!lookout_step(lookout))
            return false;
    }
    return true;
}

/* False if no point has had enough visits. */
static bool choose_lead(struct controller *controller, bool starts_afresh)
{
    struct experimenter *experimenter = &controller->experimenter;
    struct lead lead = {0};
    count_time(controller, 1);
    if (!lead_choose(&controller->tally, &experimenter->lookout, &lead))
        return false;
    /* Two points of one pace should not take turns. */
    if (starts_afresh || lead.unit_ns > 2 * rhythm_unit_ns(&experimenter->rhythm)) {
        experimenter->lead = lead.point;
        experimenter->rhythm = rhythm_new(lead.unit_ns);
    }
    return true;
}

/* Returns once a point has had two visits, which give its pace. */
static bool await_progress(struct controller *controller)
{
    struct lab *lab = controller->lab;
    int64_t began = clock_now();
    bool has_advised = false;
    count_time(controller, 1);
    lead_restart(&controller->tally, &controller->experimenter.lookout);
    for (;;) {
        bool is_overdue = clock_now() - began > PATIENCE_FOR_PROGRESS;
        bool goes_on = idle(controller, is_overdue ? WIRE_RESTING : WIRE_UNDISTURBED, FIRST_LOOK);
        if (choose_lead(controller, true)) {
            lab->has_seen_progress = true;
            return goes_on;
        }
        if (!goes_on)
            return false;
        if (is_overdue && !lab->has_seen_progress && !has_advised) {
            field_update(&lab->field, take_time(controller));
            advice_on_waiting(lab);
            has_advised = true;
        }
    }
}

/* False if the program stopped making progress. */
static bool run_round(struct controller *controller)
{
    struct lab *lab = controller->lab;
    controller->experimenter.label_count = lab->field.by_label.count;
    struct outcome outcome = {0};
    bool goes_on = true;
    for (struct plan plan; goes_on && planner_next(&lab->planner, &plan);) {
        count_time(controller, 1);
        goes_on = experiment_run(&controller->experimenter, &plan, &outcome);
        count_time(controller, plan_dilation(&plan));
        if (goes_on)
            lab_learn(lab, &plan, &outcome);
    }
    vector_free(&outcome.points);
    if (controller->tally.undilated_ns > TERM_OF_A_LEAD)
        choose_lead(controller, false);
    return goes_on;
}

/* A later phase of the program may bring new candidates. */
static bool rest(struct controller *controller)
{
    if (controller->lab->is_settled && !controller->has_told_of_rest) {
        logbook_note(&controller->lab->logbook, NULL, true,
                     "the ranking is settled, so experiments pause until other code runs; "
                     "Ctrl-C ends it");
        controller->has_told_of_rest = true;
    }
    return idle(controller, WIRE_RESTING, REST);
}

static void experiment(struct controller *controller)
{
    struct lab *lab = controller->lab;
    if (!idle(controller, WIRE_UNDISTURBED, WARM_UP))
        return;
    field_start(&lab->field);
    take_time(controller);
    while (await_progress(controller)) {
        bool goes_on = true;
        while (goes_on)
            goes_on =
                lab_review(lab, take_time(controller)) ? run_round(controller) : rest(controller);
    }
}

/* Adds them to the stated overhead, and returns their share of the program's CPU time. */
static double charge_breakpoints(struct lab *lab)
{
    double visits = 0;
    for (size_t i = 0; i < lab->points.target_count; i++)
        visits += (double)breakpoints_count(&lab->points.targets[i]);
    double cpu_ns = (double)annex_time(&lab->annex, 0, WIRE_WORKING);
    double cost_ns = LEAST(visits * (double)lab->breakpoint_cost_ns, cpu_ns);
    logbook_add_breakpoints(&lab->logbook, (int64_t)visits, (int64_t)cost_ns);
    return cpu_ns > 0 ? cost_ns / cpu_ns : 0;
}

void controller_run(struct lab *lab, const struct controller_signals *signals)
{
    struct controller controller = {.lab = lab,
                                    .counted_to = clock_now(),
                                    .experimenter = {.lookout = {.survey = &lab->survey,
                                                                 .must_stop = &signals->must_stop,
                                                                 .interval_ns = FIRST_INTERVAL},
                                                     .mix = {.annex = &lab->annex}}};
    /* A look that has to wait for a busy CPU comes late. */
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
    turns_ask_for_short_ones();
    while (lookout_step(&controller.experimenter.lookout) && !signals->may_start)
        continue;
    if (signals->may_start) {
        experiment(&controller);
        annex_order(&lab->annex, WIRE_RESTING, 0, 0);
        field_update(&lab->field, take_time(&controller));
        logbook_put_candidates(&lab->logbook, &lab->field);
        advice_on_breakpoints(lab, charge_breakpoints(lab));
    }
    experimenter_free(&controller.experimenter);
    vector_free(&controller.tally.done_before);
}
