#include "cli/fleet/spark.h"

#include "base/file.h"
#include "base/text.h"
#include "base/text_stream.h"
#include "cli/terminal.h"
#include "codec/json_writer.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOW_TO_GET_SPARK                                                                           \
    "To get it: micromamba create -p ~/spark -c conda-forge pyspark openjdk=17, and then set "     \
    "TARE_SPARK=~/spark. A Spark of your own is found by SPARK_HOME, spark-submit or "             \
    "PYSPARK_PYTHON"

static char *find_python(void)
{
    static const char *const variables[] = {"PYSPARK_DRIVER_PYTHON", "PYSPARK_PYTHON"};
    const char *folder = getenv("TARE_SPARK");
    if (folder && *folder)
        return mem_printf("%s/bin/python", folder);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *python = getenv(variables[i]);
        if (python && starts_with(path_basename(python), "python"))
            return mem_strdup(python);
    }
    return mem_strdup("python3");
}

static _Noreturn void become_python(char *python, char *script, int channel)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(channel, STDIN_FILENO);
    dup2(channel, STDOUT_FILENO);
    execvp(python, (char *[]){python, "-B", script, NULL});
    dprintf(STDOUT_FILENO, "absent cannot run %s: %s\n", python, strerror(errno));
    _exit(1);
}

static struct error *start(const char *binary, struct spark_job *job)
{
    AUTO_FREE char *python = find_python();
    AUTO_FREE char *script = path_in_own_folder(binary, "fleet/start.py");
    if (access(script, R_OK) != 0)
        return error_errno(errno, "cannot find tare's Spark job at %s", script);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(errno, "cannot start %s", python);
    job->pid = fork();
    if (job->pid == 0)
        become_python(python, script, ends[1]);
    close(ends[1]);
    job->news = fdopen(ends[0], "r");
    return job->pid > 0 && job->news ? NULL : error_errno(errno, "cannot start %s", python);
}

static void write_request(const struct arguments *arguments, const char *binary,
                          const struct spark_job *job, FILE *out)
{
    struct json_writer json = {.out = out};
    json_begin_object(&json, NULL);
    json_put_string(&json, "command", command_last_word(arguments->command));
    json_put_string(&json, "tare", binary);
    json_begin_array(&json, "operands");
    VECTOR_EACH (operand, &arguments->operands)
        json_put_string(&json, NULL, *operand);
    json_end_array(&json);
    json_begin_array(&json, "options");
    VECTOR_EACH (option, &arguments->options) {
        json_begin_array(&json, NULL);
        json_put_string(&json, NULL, option->spec->name);
        json_put_string(&json, NULL, option->value ? option->value : "");
        json_end_array(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "results");
    for (size_t i = 0; i < SPARK_RESULTS; i++) {
        AUTO_FREE char *path = mem_printf("/proc/%d/fd/%d", getpid(), fileno(job->results[i]));
        json_put_string(&json, NULL, path);
    }
    json_end_array(&json);
    json_end_object(&json);
}

/* A job that has ended says why in its news, so a failure to write is no error of its own. */
static void send_text(const struct spark_job *job, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        ssize_t sent = send(fileno(job->news), text, left, MSG_NOSIGNAL);
        if (sent <= 0)
            return;
        text += sent;
        left -= (size_t)sent;
    }
}

/* Each line of news is a word, and a text for people. */
struct error *spark_ask(struct spark_job *job, const char *line)
{
    send_text(job, line);
    send_text(job, "\n");
    AUTO_FREE char *word = NULL;
    for (size_t capacity = 0; getline(&word, &capacity, job->news) > 0;) {
        word[strcspn(word, "\n")] = '\0';
        char *text = word + strcspn(word, " ");
        if (*text)
            *text++ = '\0';
        if (strcmp(word, "ready") == 0)
            return NULL;
        if (strcmp(word, "absent") == 0)
            return error_new("tare fleet needs Apache Spark: %s. " HOW_TO_GET_SPARK, text);
        if (strcmp(word, "wrong") == 0)
            return error_usage("%s", text);
        if (strcmp(word, "failed") == 0)
            return error_new("%s", text);
        terminal_message("%s", text);
    }
    return error_new("the Spark job ended without an answer");
}

struct error *spark_run(const struct arguments *arguments, struct spark_job *job)
{
    AUTO_FREE char *binary = NULL;
    TRY(file_own_binary(&binary));
    for (size_t i = 0; i < SPARK_RESULTS; i++)
        TRY(file_open_temporary(&job->results[i]));
    AUTO_FREE char *request = NULL;
    FILE *out = text_stream_open(&request, NULL);
    write_request(arguments, binary, job, out);
    fclose(out);
    TRY(start(binary, job));
    return spark_ask(job, request);
}

struct error *spark_open_result(const struct spark_job *job, size_t index, const char *name,
                                struct input *input)
{
    lseek(fileno(job->results[index]), 0, SEEK_SET);
    return input_open_plain(fileno(job->results[index]), name, input);
}

void spark_close(struct spark_job *job)
{
    if (job->news)
        fclose(job->news);
    if (job->pid > 0)
        waitpid(job->pid, NULL, 0);
    for (size_t i = 0; i < SPARK_RESULTS; i++) {
        if (job->results[i])
            fclose(job->results[i]);
    }
}
