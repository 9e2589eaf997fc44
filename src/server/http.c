#include "server/http.h"

#ifndef TARE_HAS_MICROHTTPD

struct error *http_prepare(struct http_server *server)
{
    (void)server;
    return error_new("this tare was built without libmicrohttpd: install its headers and build "
                     "again, or write a page with -o");
}

struct error *http_start(struct http_server *server, const struct site *site, uint16_t port)
{
    (void)site, (void)port;
    return http_prepare(server);
}

void http_stop(struct http_server *server)
{
    (void)server;
}

#else

#include "base/library.h"
#include "base/text.h"
#include "server/routes.h"

#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>

#if MHD_VERSION < 0x00097002
typedef int mhd_result;
#else
typedef enum MHD_Result mhd_result;
#endif

enum {
    MOST_BODY_BYTES = 1 << 20,
    MOST_HEADER_BYTES = 2 << 20, /* a URL may hold a function's name of any length */
    MOST_CONNECTIONS = 128,
    IDLE_SECONDS = 600,
    STACK_BYTES = 8 << 20,
    STATUS_TOO_LARGE = 413,
};

static struct {
    __typeof__(MHD_start_daemon) *start_daemon;
    __typeof__(MHD_lookup_connection_value) *lookup_connection_value;
    __typeof__(MHD_get_connection_values) *get_connection_values;
    __typeof__(MHD_get_connection_info) *get_connection_info;
    __typeof__(MHD_create_response_from_buffer) *create_response_from_buffer;
    __typeof__(MHD_add_response_header) *add_response_header;
    __typeof__(MHD_queue_response) *queue_response;
    __typeof__(MHD_destroy_response) *destroy_response;
    __typeof__(MHD_stop_daemon) *stop_daemon;
} mhd;

#define FIND(library, name) (mhd.name = (__typeof__(mhd.name))dlsym(library, "MHD_" #name))

static struct error *load_library(void)
{
    void *library = library_open("libmicrohttpd.so.12", TARE_MICROHTTPD_FOLDER);
    if (library && FIND(library, start_daemon) && FIND(library, lookup_connection_value) &&
        FIND(library, get_connection_values) && FIND(library, get_connection_info) &&
        FIND(library, create_response_from_buffer) && FIND(library, add_response_header) &&
        FIND(library, queue_response) && FIND(library, destroy_response) &&
        FIND(library, stop_daemon))
        return NULL;
    return error_new("cannot load libmicrohttpd: %s", dlerror());
}

/* One request, while its body arrives. */
struct exchange {
    VECTOR(char) body;
    bool is_too_large;
};

static mhd_result respond(const struct http_server *server, struct MHD_Connection *connection,
                          const char *type, struct answer answer)
{
    struct MHD_Response *response =
        mhd.create_response_from_buffer(answer.size, answer.json, MHD_RESPMEM_MUST_FREE);
    if (!response)
        mem_exhausted();
    AUTO_FREE char *policy = mem_printf("%s; frame-ancestors 'none'", server->page.policy);
    mhd.add_response_header(response, "Content-Type", type);
    mhd.add_response_header(response, "Content-Security-Policy", policy);
    mhd.add_response_header(response, "X-Content-Type-Options", "nosniff");
    mhd.add_response_header(response, "Referrer-Policy", "same-origin");
    mhd.add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
    mhd.add_response_header(response, "Cache-Control", "no-store");
    mhd_result result = mhd.queue_response(connection, answer.status, response);
    mhd.destroy_response(response);
    return result;
}

static mhd_result refuse(const struct http_server *server, struct MHD_Connection *connection,
                         unsigned status, const char *reason)
{
    return respond(server, connection, "application/json", answer_of_failure(status, reason));
}

static mhd_result lead_to_token(const struct http_server *server, struct MHD_Connection *connection)
{
    struct MHD_Response *response = mhd.create_response_from_buffer(0, "", MHD_RESPMEM_PERSISTENT);
    if (!response)
        mem_exhausted();
    AUTO_FREE char *location = mem_printf("/?token=%s", server->token);
    mhd.add_response_header(response, "Location", location);
    mhd_result result = mhd.queue_response(connection, MHD_HTTP_SEE_OTHER, response);
    mhd.destroy_response(response);
    return result;
}

static const char *find_refusal(struct MHD_Connection *connection, const char *token)
{
    struct credentials credentials = {
        .host = mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Host"),
        .origin = mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Origin"),
        .authorization = mhd.lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization"),
        .token = mhd.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token"),
    };
    return admission_refusal(&credentials, token);
}

static mhd_result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                const char *value)
{
    (void)kind;
    parameter_list *parameters = context;
    if (*name && strcmp(name, "token") != 0)
        vector_push(parameters, {name, value ? value : ""});
    return MHD_YES;
}

static mhd_result answer_api(const struct http_server *server, struct MHD_Connection *connection,
                             const char *path, struct exchange *exchange)
{
    struct call call = {
        .site = server->site,
        .socket =
            mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
    };
    if (exchange->body.count > 0) {
        vector_push(&exchange->body, '\0');
        call.body = exchange->body.items;
    }
    mhd.get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &call.parameters);
    struct answer answer = routes_answer(path, &call);
    vector_free(&call.parameters);
    return respond(server, connection, "application/json", answer);
}

static void add_to_body(struct exchange *exchange, const char *bytes, size_t size)
{
    exchange->is_too_large |= exchange->body.count + size > MOST_BODY_BYTES;
    if (exchange->is_too_large)
        return;
    vector_reserve(&exchange->body, exchange->body.count + size);
    memcpy(exchange->body.items + exchange->body.count, bytes, size);
    exchange->body.count += size;
}

/* It is called for the headers, for each part of the body, and then once more. */
static mhd_result handle(void *context, struct MHD_Connection *connection, const char *path,
                         const char *method, const char *version, const char *upload,
                         size_t *upload_size, void **state)
{
    (void)version;
    struct http_server *server = context;
    struct exchange *exchange = *state;
    if (!exchange) {
        if (!find_refusal(connection, server->ticket) &&
            !atomic_exchange(&server->is_ticket_used, true))
            return lead_to_token(server, connection);
        const char *refusal = find_refusal(connection, server->token);
        if (refusal)
            return refuse(server, connection, MHD_HTTP_FORBIDDEN, refusal);
        if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0 &&
            strcmp(method, "POST") != 0)
            return refuse(server, connection, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET or POST");
        *state = NEW(struct exchange);
        return MHD_YES;
    }
    if (*upload_size > 0) {
        add_to_body(exchange, upload, *upload_size);
        *upload_size = 0;
        return MHD_YES;
    }
    if (exchange->is_too_large)
        return refuse(server, connection, STATUS_TOO_LARGE, "the body is over the limit of 1 MiB");
    if (starts_with(path, "/api/"))
        return answer_api(server, connection, path + strlen("/api/"), exchange);
    if (strcmp(path, "/") != 0)
        return refuse(server, connection, MHD_HTTP_NOT_FOUND, "there is no such page");
    const char *html = server->page.html;
    return respond(server, connection, "text/html; charset=utf-8",
                   (struct answer){MHD_HTTP_OK, mem_strdup(html), strlen(html)});
}

static void end_exchange(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)context, (void)connection, (void)reason;
    struct exchange *exchange = TAKE(*state);
    if (exchange)
        vector_free(&exchange->body);
    free(exchange);
}

static struct error *listen_on(uint16_t *port, int *result)
{
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(*port),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    socklen_t size = sizeof address;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, (struct sockaddr *)&address, size) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        return error_errno(errno, "cannot listen on 127.0.0.1:%u", *port);
    *port = ntohs(address.sin_port);
    *result = take_descriptor(&fd);
    return NULL;
}

struct error *http_prepare(struct http_server *server)
{
    TRY(web_page_get(&server->page));
    TRY(load_library());
    TRY(admission_make_token(server->ticket));
    return admission_make_token(server->token);
}

struct error *http_start(struct http_server *server, const struct site *site, uint16_t port)
{
    int listener = -1;
    server->site = site;
    server->port = port;
    TRY(listen_on(&server->port, &listener));
    const struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, MOST_HEADER_BYTES, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    server->daemon =
        mhd.start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                         0, NULL, NULL, handle, server, MHD_OPTION_NOTIFY_COMPLETED, end_exchange,
                         NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return server->daemon ? NULL : error_new("libmicrohttpd cannot start a server");
}

void http_stop(struct http_server *server)
{
    if (server->daemon)
        mhd.stop_daemon(TAKE(server->daemon));
}

#endif
