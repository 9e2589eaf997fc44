#include "base/file.h"
#include "cli/record_options.h"
#include "cli/shared_options.h"
#include "cli/terminal.h"
#include "record/dump/thread_dump.h"

#include <inttypes.h>

static const char *state_name(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'S':
        return "sleeping";
    case 'D':
        return "waiting uninterruptibly";
    case 'T':
    case 't':
        return "stopped";
    default:
        return "ended";
    }
}

/* A frame has one function, and one more for each that is inlined there. */
static size_t count_functions(const struct dumped_frame *frame)
{
    return frame->naming && frame->naming->symbol_count > 0 ? frame->naming->symbol_count : 1;
}

static struct symbol_row function_at(const struct dumped_frame *frame, size_t index)
{
    const struct naming_row *naming = frame->naming;
    struct symbol_row function = {0};
    if (naming && naming->symbol_count > 0)
        function = naming->symbols[index];
    if (naming && !function.name)
        function.name = naming->name;
    return function;
}

static void print_function(const struct dumped_frame *frame, size_t index)
{
    struct symbol_row function = function_at(frame, index);
    const char *library = path_basename(frame->library);
    AUTO_FREE char *place = function.file
                                ? mem_printf("%s:%u", path_basename(function.file), function.line)
                                : mem_printf("%s+0x%" PRIx64, library, frame->rel_pc);
    fputs("    ", stdout);
    terminal_write(stdout, function.name ? function.name : "?", 0);
    terminal_style(stdout, STYLE_DIM);
    fputs(index + 1 < count_functions(frame) ? " (inlined)  " : "  ", stdout);
    terminal_write(stdout, place, 0);
    terminal_style(stdout, STYLE_PLAIN);
    putchar('\n');
}

static void print_heading(const struct dumped_thread *thread)
{
    terminal_style(stdout, STYLE_BOLD);
    printf("Thread %d \"", thread->tid);
    terminal_write(stdout, thread->name, 0);
    putchar('"');
    terminal_style(stdout, STYLE_PLAIN);
    printf(", %s", state_name(thread->state));
    if (thread->wait_channel) {
        fputs(" in ", stdout);
        terminal_write(stdout, thread->wait_channel, 0);
    }
    putchar('\n');
}

static void print_for_people(const struct thread_dump *dump)
{
    VECTOR_EACH (thread, &dump->threads) {
        if (thread > dump->threads.items)
            putchar('\n');
        print_heading(thread);
        for (size_t depth = 0; depth < thread->frame_count; depth++) {
            const struct dumped_frame *frame = &dump->frames.items[thread->first_frame + depth];
            for (size_t i = 0; i < count_functions(frame); i++)
                print_function(frame, i);
        }
        if (thread->problem)
            printf("    no stack: %s\n", thread->problem);
        else if (thread->end != UNWIND_COMPLETE)
            puts("    [cut]");
    }
}

static void add_row(struct table *table, const struct dumped_thread *thread, size_t depth,
                    const struct dumped_frame *frame, size_t index)
{
    struct symbol_row function = function_at(frame, index);
    table_integer(table, thread->tid);
    table_text(table, thread->name);
    table_text(table, state_name(thread->state));
    table_integer(table, (int64_t)depth);
    table_text(table, function.name);
    table_integer(table, index + 1 < count_functions(frame));
    table_text(table, function.file);
    table_positive(table, function.line);
    table_text(table, frame->library);
    table_integer(table, (int64_t)frame->rel_pc);
}

static void print_as_data(const struct thread_dump *dump, enum print_format format)
{
    static const struct column columns[] = {
        {.name = "tid"},      {.name = "thread"},  {.name = "state"}, {.name = "depth"},
        {.name = "function"}, {.name = "inlined"}, {.name = "file"},  {.name = "line"},
        {.name = "library"},  {.name = "rel_pc"}};
    const struct dumped_frame cut = {.library = "[tare]",
                                     .naming = &(struct naming_row){.name = "[cut]"}};
    AUTO(table_free) struct table table = {0};
    table_add_columns(&table, columns, COUNT_OF(columns));
    VECTOR_EACH (thread, &dump->threads) {
        for (size_t depth = 0; depth < thread->frame_count; depth++) {
            const struct dumped_frame *frame = &dump->frames.items[thread->first_frame + depth];
            for (size_t i = 0; i < count_functions(frame); i++)
                add_row(&table, thread, depth, frame, i);
        }
        if (thread->end != UNWIND_COMPLETE)
            add_row(&table, thread, thread->frame_count, &cut, 0);
    }
    struct printer printer = {.out = stdout, .format = format};
    printer_table(&printer, &table, false);
    printer_finish(&printer);
}

static struct error *run(const struct arguments *arguments, int *status)
{
    (void)status;
    enum print_format format;
    int64_t pid = 0;
    TRY(read_format(arguments, &format));
    TRY(option_integer(arguments, "pid", 1, INT32_MAX, &pid));
    enum wire_python python;
    TRY(record_read_python(arguments, &python));
    if (pid == 0 || arguments->operands.count > 0)
        return error_usage("name the process with -p PID");
    AUTO(thread_dump_free) struct thread_dump dump = {0};
    TRY(thread_dump_take((pid_t)pid, python, &dump));
    if (format == PRINT_TEXT)
        print_for_people(&dump);
    else
        print_as_data(&dump, format);
    VECTOR_EACH (note, &dump.names->notes)
        terminal_warning("%s", note->text);
    return NULL;
}

static const struct option_spec options[] = {
    {.name = "pid", .letter = 'p', .value = "PID", .help = "the process to look at"},
    {.name = "python",
     .value = "full",
     .value_is_optional = true,
     .words = python_wishes,
     .help = "full keeps the interpreter's own frames beside those of Python"},
    {.name = "no-python", .help = "show no Python frames"},
    {0},
};

static const struct example examples[] = {
    {"tare stacks -p 4242", "See where each thread of a hung program is"},
    {0},
};

const struct command stacks_command = {
    .name = "stacks",
    .summary = "print the stack of every thread of a running process",
    .usage = "[OPTION]... -p PID",
    .description = "Innermost frames come first. A blocked thread is left alone where its stack "
                   "can be found that way; any other is stopped for a moment, one at a time.",
    .options = {options, format_options},
    .examples = examples,
    .operands = OPERANDS_WORDS, /* to say that a pid needs -p */
    .run = run,
};
