/* Serves made-up requests, of which one in ten is malformed, and keeps a table of routes for its
 * whole life. It grows as long as it runs. docs/guides/leaking.md finds out why, and -DCURED builds
 * it without the fault. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUESTS = 10000, BODY_BYTES = 4096, ROUTES = 1 << 21 };

struct request {
    unsigned route;
    char *body;
};

static unsigned *hits_by_route;

static void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static void load_routes(void)
{
    hits_by_route = xmalloc(ROUTES * sizeof *hits_by_route);
    memset(hits_by_route, 0, ROUTES * sizeof *hits_by_route);
}

static struct request *read_request(unsigned number)
{
    struct request *request = xmalloc(sizeof *request);
    request->route = number * 7919 % ROUTES;
    request->body = xmalloc(BODY_BYTES);
    snprintf(request->body, BODY_BYTES, "%s /%u", number % 10 == 0 ? "???" : "GET", request->route);
    return request;
}

static void free_request(struct request *request)
{
    free(request->body);
    free(request);
}

static bool serve(unsigned number)
{
    struct request *request = read_request(number);
    if (strncmp(request->body, "GET ", 4) != 0) {
#ifdef CURED
        free_request(request);
#else
        free(request);
#endif
        return false;
    }
    hits_by_route[request->route]++;
    free_request(request);
    return true;
}

int main(void)
{
    load_routes();
    unsigned served = 0;
    for (unsigned number = 0; number < REQUESTS; number++)
        served += serve(number);
    printf("served %u, %u of them for /7919\n", served, hits_by_route[7919]);
    return 0;
}
