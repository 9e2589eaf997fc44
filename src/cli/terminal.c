#include "cli/terminal.h"

#include "base/memory.h"
#include "base/text_stream.h"
#include "base/utf8.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    USUAL_COLUMNS = 80,
    BAR_COLUMNS = 24,
    ESCAPE_CAPACITY = 12,
};

static const char ellipsis[] = "...";
static const char erase_line[] = "\r\033[K";
static bool status_is_shown;
static enum { UNASKED, NO, YES } answers[STDERR_FILENO + 1]; /* whether each takes colour */

static bool takes_escapes(int fd)
{
    const char *kind = getenv("TERM");
    return isatty(fd) && !(kind && strcmp(kind, "dumb") == 0);
}

void terminal_set_colour(bool has_colour)
{
    answers[STDOUT_FILENO] = answers[STDERR_FILENO] = has_colour ? YES : NO;
}

bool terminal_has_colour(FILE *stream)
{
    int fd = fileno(stream);
    if (fd < 0 || fd > STDERR_FILENO)
        return false;
    if (answers[fd] == UNASKED) {
        const char *refusal = getenv("NO_COLOR");
        answers[fd] = takes_escapes(fd) && !(refusal && *refusal) ? YES : NO;
    }
    return answers[fd] == YES;
}

void terminal_style(FILE *stream, enum style style)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",    [STYLE_DIM] = "\033[2m",
        [STYLE_RED] = "\033[31m",  [STYLE_YELLOW] = "\033[33m",
    };
    if (terminal_has_colour(stream))
        fputs(codes[style], stream);
}

size_t terminal_columns(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

/* tare runs in the C locale, which knows the width of no character beyond ASCII. */
static size_t character_columns(uint32_t code)
{
    static locale_t unicode;
    if (code < 0x80)
        return 1;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode)
        return 1;
    locale_t usual = uselocale(unicode);
    int columns = wcwidth((wchar_t)code);
    uselocale(usual);
    return columns < 0 ? 1 : (size_t)columns;
}

/* Returns 0 for a character that can be shown as it is. */
static size_t escape_character(uint32_t code, char first_byte, char escape[ESCAPE_CAPACITY])
{
    if (code == '\n' || code == '\t')
        return snprintf(escape, ESCAPE_CAPACITY, "\\%c", code == '\n' ? 'n' : 't');
    if (code != UTF8_INVALID && !unicode_is_control(code))
        return 0;
    if (code == UTF8_INVALID || code < 0x80)
        return snprintf(escape, ESCAPE_CAPACITY, "\\x%02x", (unsigned char)first_byte);
    return snprintf(escape, ESCAPE_CAPACITY, "\\u%04x", code);
}

static size_t write_within(FILE *stream, const char *text, size_t limit)
{
    size_t columns = 0;
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        uint32_t code;
        char escape[ESCAPE_CAPACITY];
        length = utf8_decode(text, left, &code);
        size_t escaped = escape_character(code, *text, escape);
        size_t width = escaped ? escaped : character_columns(code);
        if (columns + width > limit)
            break;
        columns += width;
        if (stream)
            fwrite_unlocked(escaped ? escape : text, 1, escaped ? escaped : length, stream);
    }
    return columns;
}

size_t terminal_write(FILE *stream, const char *text, size_t limit)
{
    size_t dots = strlen(ellipsis);
    if (limit <= dots || write_within(NULL, text, SIZE_MAX) <= limit)
        return write_within(stream, text, limit ? limit : SIZE_MAX);
    size_t columns = write_within(stream, text, limit - dots);
    return columns + write_within(stream, ellipsis, dots);
}

/* stderr has no buffer, and the profiled program may share it: a line goes out in one write. */
__attribute__((format(printf, 4, 0))) static void
print_line(const char *before, size_t limit, const char *after, const char *format, va_list values)
{
    AUTO_FREE char *text = mem_vprintf(format, values);
    AUTO_FREE char *line = NULL;
    size_t size = 0;
    FILE *stream = text_stream_open(&line, &size);
    fputs(before, stream);
    terminal_write(stream, text, limit);
    fputs(after, stream);
    fclose(stream);
    fwrite(line, 1, size, stderr);
}

void terminal_message(const char *format, ...)
{
    terminal_clear_status();
    va_list values;
    va_start(values, format);
    print_line("tare: ", 0, "\n", format, values);
    va_end(values);
}

void terminal_warning(const char *format, ...)
{
    terminal_clear_status();
    bool colour = terminal_has_colour(stderr);
    va_list values;
    va_start(values, format);
    print_line(colour ? "tare: \033[33mwarning:\033[0m " : "tare: warning: ", 0, "\n", format,
               values);
    va_end(values);
}

void terminal_status(const char *format, ...)
{
    if (!takes_escapes(STDERR_FILENO) || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    va_list values;
    va_start(values, format);
    print_line(erase_line, terminal_columns(stderr) - 1, "", format, values);
    va_end(values);
    status_is_shown = true;
}

void terminal_progress(const char *label, double done)
{
    char bar[BAR_COLUMNS + 1] = "";
    done = done > 1 ? 1 : done > 0 ? done : 0;
    for (int i = 0; i < BAR_COLUMNS; i++)
        bar[i] = i < (int)(done * BAR_COLUMNS) ? '#' : '.';
    terminal_status("%s [%s] %3.0f%%", label, bar, done * 100);
}

void terminal_clear_status(void)
{
    if (status_is_shown)
        fputs(erase_line, stderr);
    status_is_shown = false;
}

struct error *terminal_flush_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return NULL;
    clearerr(stdout);
    return error_errno(errno ? errno : EIO, "cannot write to standard output");
}
