/* The one table of the API's routes. Each is defined in routes/. */
#pragma once

#include "server/call.h"

/* Requests worth embedding in a written page, the best first: "report/top?metric=cpu". The page
 * finds one by its path and parameters, in any order and encoding. */
typedef VECTOR(char *) wish_list;

void wish_add(wish_list *wishes, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* For a value in a wish. The caller frees it. */
char *url_encode(const char *text);
/* Replaces the text by one that ends in "&NAME=VALUE". */
void url_add_parameter(char **text, const struct parameter *parameter);

struct route {
    const char *path;           /* after /api/; one that ends in a slash takes an operand */
    const char *parameters[16]; /* its own; others are refused, unless it `takes_options` */
    bool takes_options;         /* it calls call_read_request() */
    bool opens_no_profile;      /* `call->snapshot` is NULL */
    bool is_kept;               /* it may be slow, so its answers on a finished profile are kept */
    /* An error_usage() is status 400, and any other 422. */
    struct error *(*answer)(struct call *call);
    /* May be NULL. The call has no parameters. */
    struct error *(*wish)(struct call *call, wish_list *wishes);
    const char *wished; /* what those are to a reader, in the plural: "tiles of the timeline" */
};

/* NULL ends it. */
extern const struct route *const routes[];

bool route_has_parameter(const struct route *route, const char *name);

struct answer {
    unsigned status; /* HTTP's */
    char *json;      /* for the caller to free; {"error": "..."} unless the status is 200 */
    size_t size;
};

/* `path` follows /api/. Give the call its site, parameters, body and socket. */
struct answer routes_answer(const char *path, struct call *call);
struct answer answer_of_text(const char *key, const char *text);
struct answer answer_of_failure(unsigned status, const char *message);

MUST_CHECK struct error *route_list_wishes(const struct route *route, const struct site *site,
                                           wish_list *wishes);
