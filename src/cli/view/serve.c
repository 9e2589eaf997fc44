#include "cli/view/serve.h"

#include "base/litter.h"
#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};

static void end_at_once(int number)
{
    litter_sweep();
    raise(number);
}

/* nohup is to be obeyed. A shell also ignores SIGINT for a job in the background, but who sends
 * one there means it. */
static bool is_heeded(int number)
{
    struct sigaction action;
    return number != SIGHUP || sigaction(number, NULL, &action) != 0 ||
           action.sa_handler != SIG_IGN;
}

void serve_guard_files(void)
{
    struct sigaction action = {.sa_handler = end_at_once, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (is_heeded(endings[i]))
            sigaction(endings[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool has_display(void)
{
    return variable("DISPLAY") || variable("WAYLAND_DISPLAY");
}

static void explain_forward(uint16_t port)
{
    char host[HOST_NAME_MAX + 1] = "HOST";
    gethostname(host, sizeof host - 1);
    const struct passwd *user = getpwuid(getuid());
    terminal_message("to open that address on another machine, first run there:");
    terminal_message("  ssh -N -L %u:127.0.0.1:%u %s%s%s", port, port, user ? user->pw_name : "",
                     user ? "@" : "", host);
}

/* In a session of its own, so that Ctrl-C does not end the browser too. 0 if it cannot start. */
static pid_t spawn_quietly(char *const *words)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0) == ENOMEM)
            mem_exhausted();
    sigset_t none, pipes;
    sigemptyset(&none);
    sigemptyset(&pipes);
    sigaddset(&pipes, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &pipes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t child;
    int failure = posix_spawnp(&child, words[0], &files, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure ? 0 : child;
}

static void say_no_browser(void)
{
    terminal_message("no browser could be started: open the address yourself");
}

/* $BROWSER is set without a display by editors that forward it. xdg-open knows its longer forms. */
static pid_t open_browser(const struct http_server *server)
{
    AUTO_FREE char *url = mem_printf("http://127.0.0.1:%u/?token=%s", server->port, server->ticket);
    const char *chosen = variable("BROWSER");
    pid_t child = chosen ? spawn_quietly((char *[]){(char *)chosen, url, NULL}) : 0;
    if (!child && has_display())
        child = spawn_quietly((char *[]){"xdg-open", url, NULL});
    if (!child && (chosen || has_display()))
        say_no_browser();
    return child;
}

static void wait_for_ending(const sigset_t *signals, pid_t opener)
{
    int number, status;
    while (sigwait(signals, &number) == 0 && number == SIGCHLD) {
        if (opener && waitpid(opener, &status, WNOHANG) == opener && status != 0)
            say_no_browser();
    }
}

struct error *serve(struct http_server *server, const struct site *site, uint16_t port,
                    bool opens_browser)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (is_heeded(endings[i]))
            sigaddset(&signals, endings[i]);
    }
    sigprocmask(SIG_BLOCK, &signals, &before);
    TRY(http_start(server, site, port));
    VECTOR_EACH (root, &site->source_roots)
        terminal_message("source files may be shown from %s", *root);
    terminal_message("showing %s until Ctrl-C, at", site->name);
    printf("http://127.0.0.1:%u/?token=%s\n", server->port, server->token);
    struct error *error = terminal_flush_output();
    if (!error) {
        if (!has_display() || variable("SSH_CONNECTION"))
            explain_forward(server->port);
        wait_for_ending(&signals, opens_browser ? open_browser(server) : 0);
    }
    /* A second Ctrl-C does not wait for the requests under way. */
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    http_stop(server);
    return error;
}
