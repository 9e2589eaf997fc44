#include "server/saved_page.h"

#include "base/interner.h"
#include "base/quantity.h"
#include "base/text_stream.h"
#include "server/routes.h"

#include <ctype.h>

enum {
    MOST_MISSES = 3,   /* of one route, after which its other wishes are not worked out */
    NOTE_BYTES = 4096, /* kept free for the note on what was left out */
};

/* The answers go inside this element of web/src/page.html, one a line. */
static const char answers_start[] = "id=\"answers\">";

struct queue {
    const struct route *route;
    wish_list wishes;
    size_t next, misses, granted, left_out;
};

struct packer {
    const struct site *site;
    FILE *out;
    size_t room;
    struct interner taken;
    VECTOR(struct queue) queues; /* by route */
};

static void packer_free(struct packer *packer)
{
    VECTOR_EACH (queue, &packer->queues) {
        VECTOR_EACH (wish, &queue->wishes)
            free(*wish);
        vector_free(&queue->wishes);
    }
    vector_free(&packer->queues);
    interner_free(&packer->taken);
}

static char *url_decode_in_place(char *text)
{
    char *next = text;
    for (const char *at = text; *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *next++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *next++ = (char)(*at == '+' ? ' ' : *at);
        }
    }
    *next = '\0';
    return text;
}

static struct answer answer_wish(const struct site *site, const char *wish)
{
    AUTO_FREE char *copy = mem_strdup(wish);
    char *query = copy;
    const char *path = strsep(&query, "?");
    struct call call = {.site = site, .socket = -1};
    while (query && *query) {
        char *value = strsep(&query, "&");
        const char *name = url_decode_in_place(strsep(&value, "="));
        vector_push(&call.parameters, {name, value ? url_decode_in_place(value) : ""});
    }
    struct answer answer = routes_answer(path, &call);
    vector_free(&call.parameters);
    return answer;
}

/* With no "<" in it, nothing in a line can end the element that holds it. */
static char *line_of(const char *request, const char *json, size_t *size)
{
    char *line = NULL;
    FILE *out = text_stream_open(&line, size);
    for (const unsigned char *at = (const unsigned char *)request; *at; at++) {
        if (*at == '<' || *at <= ' ')
            fprintf(out, "%%%02X", *at);
        else
            fputc_unlocked(*at, out);
    }
    fputc('\t', out);
    for (const char *at = json; *at; at++) {
        if (*at == '<')
            fputs("\\u003c", out);
        else if (*at != '\n')
            fputc_unlocked(*at, out);
    }
    fputc('\n', out);
    fclose(out);
    return line;
}

static bool add_line(struct packer *packer, const char *request, const char *json)
{
    size_t size;
    AUTO_FREE char *line = line_of(request, json, &size);
    if (size > packer->room)
        return false;
    fputs(line, packer->out);
    packer->room -= size;
    return true;
}

/* A failure is an answer too: the page shows what the server would have said. */
static void grant_next(struct packer *packer, struct queue *queue)
{
    const char *wish = queue->wishes.items[queue->next++];
    bool is_new;
    intern_text(&packer->taken, wish, &is_new);
    if (!is_new)
        return;
    if (queue->misses < MOST_MISSES) {
        AUTO_FREE char *json = answer_wish(packer->site, wish).json;
        if (add_line(packer, wish, json)) {
            queue->granted++;
            return;
        }
        queue->misses++;
    }
    queue->left_out++;
}

static void take_turns(struct packer *packer)
{
    for (bool has_more = true; has_more;) {
        has_more = false;
        VECTOR_EACH (queue, &packer->queues) {
            if (queue->next < queue->wishes.count)
                grant_next(packer, queue);
            has_more |= queue->next < queue->wishes.count;
        }
    }
}

static char *describe_left_out(const struct packer *packer)
{
    char *text = NULL;
    size_t size;
    FILE *out = text_stream_open(&text, &size);
    VECTOR_EACH (queue, &packer->queues) {
        if (queue->left_out == 0)
            continue;
        fputs(ftell(out) == 0 ? "" : "; ", out);
        if (queue->granted == 0)
            fprintf(out, "all %s", queue->route->wished);
        else
            fprintf(out, "%s of %s %s", format_count((int64_t)queue->left_out).text,
                    format_count((int64_t)(queue->left_out + queue->granted)).text,
                    queue->route->wished);
    }
    fclose(out);
    if (size == 0)
        free(TAKE(text));
    return text;
}

/* The page reads it as the answer to "left-out". */
static void add_note(struct packer *packer, const char *left_out)
{
    AUTO_FREE char *json = answer_of_text("text", left_out).json;
    add_line(packer, "left-out", json);
}

struct error *saved_page_write(const struct site *site, const struct web_page *page,
                               size_t most_bytes, FILE *out, struct saved_page *saved)
{
    size_t least_bytes = strlen(page->html) + 2 * (size_t)NOTE_BYTES;
    if (most_bytes < least_bytes)
        return error_usage("--max-size is too small: the page alone takes %s",
                           format_bytes((int64_t)least_bytes).text);
    AUTO(packer_free)
    struct packer packer = {
        .site = site,
        .out = out,
        .room = most_bytes - strlen(page->html) - NOTE_BYTES,
    };
    for (const struct route *const *route = routes; *route; route++) {
        vector_push(&packer.queues, (struct queue){.route = *route});
        TRY(route_list_wishes(*route, site, &vector_last(&packer.queues).wishes));
    }
    const char *end = strstr(page->html, answers_start) + strlen(answers_start);
    fwrite(page->html, 1, (size_t)(end - page->html), out);
    take_turns(&packer);
    packer.room += NOTE_BYTES;
    saved->left_out = describe_left_out(&packer);
    if (saved->left_out)
        add_note(&packer, saved->left_out);
    fputs(end, out);
    saved->size = most_bytes - packer.room;
    return NULL;
}
