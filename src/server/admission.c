#include "server/admission.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <strings.h>
#include <sys/random.h>

struct error *admission_make_token(char token[TOKEN_LENGTH + 1])
{
    unsigned char bytes[TOKEN_LENGTH / 2];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return error_errno(errno, "cannot make a random token");
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(token + 2 * i, sizeof "00", "%02x", bytes[i]);
    return NULL;
}

/* On any port, because an SSH forward may use another. */
static bool is_loopback(const char *authority)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strncasecmp(authority, names[i], strlen(names[i])) != 0)
            continue;
        const char *port = authority + strlen(names[i]);
        return !*port || (*port == ':' && port[1] && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

/* It takes as long wherever they differ. */
static bool is_token(const char *given, const char *token)
{
    if (!given || strlen(given) != TOKEN_LENGTH)
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < TOKEN_LENGTH; i++)
        difference |= (unsigned char)(given[i] ^ token[i]);
    return difference == 0;
}

static const char *after(const char *text, const char *start)
{
    return text ? text_after(text, start) : NULL;
}

const char *admission_refusal(const struct credentials *credentials, const char *token)
{
    if (!credentials->host || !is_loopback(credentials->host))
        return "the Host must be localhost, 127.0.0.1 or [::1]";
    const char *origin = after(credentials->origin, "http://");
    if (credentials->origin && (!origin || !is_loopback(origin)))
        return "pages of other sites may not ask";
    if (!is_token(credentials->token, token) &&
        !is_token(after(credentials->authorization, "Bearer "), token))
        return "the token is missing or wrong: use the whole address that tare view printed";
    return NULL;
}
