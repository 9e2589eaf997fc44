/* job/LIST: the ranks and steps of an accelerated job. */
#include "server/contents.h"
#include "server/listing.h"
#include "server/resources.h"
#include "server/routes.h"

static const struct listing listings[] = {
    {"ranks", server_job_ranks_sql, {{.name = "rank"}, {.name = "clock_offset_ns"}}},
    {"steps", server_job_steps_sql, {{.name = "step"}, {.name = "from"}, {.name = "to"}}},
};

/* What each view of the panel opens with, if the profile has that kind of data. */
static const struct {
    const char *kind, *request;
} opening_requests[] = {
    {"spans", "job/ranks"},
    {"spans", "job/steps"},
    {"devices", "report/devices?data=1"},
    {"devices", "report/overlap?limit=0"},
    {"devices", "report/kernels?limit=200"},
    {"operators", "report/operators?limit=200"},
    {"devices", "report/idle?limit=200"},
    {"devices", "report/idle?gaps=1&limit=200"},
    {"ranks", "report/ranks?limit=0"},
    {"communication", "report/communication?limit=200"},
    {"communication", "matrix"},
    {"devices", "report/critical-path?limit=200"},
    {"devices", "report/what-if?data=1"},
    {"devices", "report/overlap?by=rank,step&limit=0"},
    {"ranks", "report/ranks?by=step&limit=0"},
    {"device-memory", "report/device-memory?limit=200"},
    {"device-memory", "report/device-memory?by=time&data=1&limit=1000"},
};

static struct error *answer(struct call *call)
{
    return listing_answer(call, listings, COUNT_OF(listings));
}

static struct error *wish(struct call *call, wish_list *wishes)
{
    AUTO(contents_free) struct contents contents = {0};
    TRY(contents_load(call->snapshot, &contents));
    for (size_t i = 0; i < COUNT_OF(opening_requests); i++) {
        if (contents_have(&contents, opening_requests[i].kind))
            wish_add(wishes, "%s", opening_requests[i].request);
    }
    return NULL;
}

const struct route job_route = {
    .path = "job/",
    .is_kept = true,
    .answer = answer,
    .wish = wish,
    .wished = "views of accelerators",
};
