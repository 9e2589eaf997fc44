#include "server/routes.h"

#include "base/text.h"
#include "base/text_stream.h"
#include "server/answer_cache.h"

#include <ctype.h>

extern const struct route profile_route;
extern const struct route report_route;
extern const struct route memory_route;
extern const struct route job_route;
extern const struct route matrix_route;
extern const struct route bench_route;
extern const struct route overhead_route;
extern const struct route query_route;
extern const struct route schema_route;
extern const struct route timeline_tracks_route;
extern const struct route timeline_tile_route;
extern const struct route timeline_span_route;
extern const struct route timeline_stack_route;
extern const struct route timeline_search_route;
extern const struct route timeline_totals_route;
extern const struct route timeline_arrows_route;
extern const struct route flame_route, flame_functions_route, flame_source_route;
extern const struct route flame_choices_route;
extern const struct route causal_route, causal_source_route, stages_route;

// clang-format off
const struct route *const routes[] = {
    &profile_route,
    &report_route,
    &memory_route,
    &job_route,
    &matrix_route,
    &bench_route,
    &overhead_route,
    &query_route,
    &schema_route,
    &timeline_tracks_route,
    &timeline_tile_route,
    &timeline_span_route,
    &timeline_stack_route,
    &timeline_search_route,
    &timeline_totals_route,
    &timeline_arrows_route,
    &causal_route,
    &causal_source_route,
    &stages_route,
    &flame_route,
    &flame_functions_route,
    &flame_source_route,
    &flame_choices_route,
    NULL,
};
// clang-format on

enum {
    STATUS_OK = 200,
    STATUS_BAD_REQUEST = 400,
    STATUS_NOT_FOUND = 404,
    STATUS_UNPROCESSABLE = 422,
};

void wish_add(wish_list *wishes, const char *format, ...)
{
    char *wish = FORMAT_ARGUMENTS(format);
    vector_push(wishes, wish);
}

char *url_encode(const char *text)
{
    char *encoded = mem_alloc(strlen(text) + 1, strlen("%00")), *next = encoded;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (isalnum(*at) || strchr("-._~", *at))
            *next++ = (char)*at;
        else
            next += snprintf(next, sizeof "%00", "%%%02X", *at);
    }
    return encoded;
}

void url_add_parameter(char **text, const struct parameter *parameter)
{
    AUTO_FREE char *start = *text;
    AUTO_FREE char *name = url_encode(parameter->name);
    AUTO_FREE char *value = url_encode(parameter->value);
    *text = mem_printf("%s&%s=%s", start, name, value);
}

bool route_has_parameter(const struct route *route, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(route->parameters) && route->parameters[i]; i++) {
        if (strcmp(route->parameters[i], name) == 0)
            return true;
    }
    return false;
}

static const struct route *find_route(const char *path)
{
    for (const struct route *const *each = routes; *each; each++) {
        const char *own = (*each)->path;
        bool takes_operand = own[strlen(own) - 1] == '/';
        if (takes_operand ? starts_with(path, own) : strcmp(path, own) == 0)
            return *each;
    }
    return NULL;
}

static struct error *begin_call(struct call *call)
{
    VECTOR_EACH (parameter, &call->parameters) {
        if (!call->route->takes_options && !route_has_parameter(call->route, parameter->name))
            return error_usage("unknown parameter '%s'", parameter->name);
    }
    if (call->route->opens_no_profile)
        return NULL;
    if (!call->site->profile)
        return error_new("%s is a benchmark database, not a profile", call->site->name);
    TRY(store_pool_borrow(call->site->profile, &call->snapshot));
    call_watch(call, call->snapshot->db);
    call->is_lasting = store_pool_is_finished(call->snapshot);
    return NULL;
}

static void give_back(struct store_pool *pool, struct snapshot *snapshot, bool has_failed)
{
    if (!snapshot)
        return;
    sqlite3_progress_handler(snapshot->db, 0, NULL, NULL);
    store_pool_return(pool, snapshot, has_failed);
}

static void end_call(struct call *call, const struct error *error)
{
    bool has_failed = error && !error->wrong_call;
    give_back(call->site->profile, TAKE(call->snapshot), has_failed);
    give_back(call->site->base, TAKE(call->base), has_failed);
}

static struct json_writer begin_answer(struct answer *answer)
{
    struct json_writer json = {.out = text_stream_open(&answer->json, &answer->size)};
    json_begin_object(&json, NULL);
    return json;
}

static void end_answer(struct json_writer *json)
{
    json_end_object(json);
    fclose(json->out);
}

struct answer answer_of_text(const char *key, const char *text)
{
    struct answer answer = {.status = STATUS_OK};
    struct json_writer json = begin_answer(&answer);
    json_put_string(&json, key, text);
    end_answer(&json);
    return answer;
}

struct answer answer_of_failure(unsigned status, const char *message)
{
    struct answer answer = answer_of_text("error", message);
    answer.status = status;
    return answer;
}

static struct answer work_out(struct call *call)
{
    struct answer answer = {.status = STATUS_OK};
    call->json = begin_answer(&answer);
    struct error *error = begin_call(call);
    if (!error)
        error = call->route->answer(call);
    end_call(call, error);
    end_answer(&call->json);
    if (!error)
        return answer;
    free(answer.json);
    answer = answer_of_failure(error->wrong_call ? STATUS_BAD_REQUEST : STATUS_UNPROCESSABLE,
                               error->message);
    error_free(error);
    return answer;
}

struct answer routes_answer(const char *path, struct call *call)
{
    call->route = find_route(path);
    if (!call->route)
        return answer_of_failure(STATUS_NOT_FOUND, "there is no such route");
    call->operand = path + strlen(call->route->path);
    if (!call->route->is_kept || !call->site->profile)
        return work_out(call);
    AUTO_FREE char *key = answer_cache_key(call);
    struct answer answer;
    if (answer_cache_find(key, &answer))
        return answer;
    answer = work_out(call);
    if (answer.status == STATUS_OK && call->is_lasting && !call->is_abandoned)
        answer_cache_keep(key, &answer);
    return answer;
}

struct error *route_list_wishes(const struct route *route, const struct site *site,
                                wish_list *wishes)
{
    if (!route->wish || (!site->profile && !route->opens_no_profile))
        return NULL;
    struct call call = {.site = site, .route = route, .operand = "", .socket = -1};
    struct error *error = begin_call(&call);
    if (!error)
        error = route->wish(&call, wishes);
    end_call(&call, error);
    return error;
}
