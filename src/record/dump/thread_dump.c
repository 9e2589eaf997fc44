#include "record/dump/thread_dump.h"

#include "base/clock.h"
#include "base/file.h"
#include "record/dump/pause.h"
#include "record/waits/system_calls.h"
#include "stacks/python_remote.h"
#include "stacks/walker.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>

enum { WAIT_CHANNEL_SIZE = 256 };

struct dumper {
    struct thread_dump *dump;
    struct module_set modules;
    struct space *space;
    struct unwind_frame *frames;
    enum wire_python python_wish;
    struct python_remote python;
    struct python_reading reading; /* of the last walk */
    name_requests requests;
    int refusal; /* the errno of a thread that could not be looked at */
};

static struct unwind_result walk(struct dumper *dumper, pid_t tid,
                                 struct unwind_registers *registers)
{
    struct stack_memory memory = {.stopped_thread = tid};
    uint64_t sp = registers->value[UNWIND_SP];
    struct unwind_result result = space_walk(dumper->space, registers, &memory, dumper->frames);
    python_reading_free(&dumper->reading);
    python_remote_read(&dumper->python, (struct python_thread){tid, sp, result.last_sp - sp},
                       MOST_FRAMES, &dumper->reading);
    return result;
}

/* /proc gives a blocked thread's sp and pc, which is enough unless a frame needs another register.
 * The walk holds if the thread is still in the same call afterwards. */
static struct unwind_result walk_blocked(struct dumper *dumper, pid_t tid)
{
    pid_t pid = dumper->space->pid;
    struct system_call before, after;
    if (!system_call_read(pid, tid, &before))
        return (struct unwind_result){0};
    struct unwind_registers registers = {.pc = before.pc};
    unwind_set_register(&registers, UNWIND_SP, before.sp);
    struct unwind_result result = walk(dumper, tid, &registers);
    bool has_stayed =
        system_call_read(pid, tid, &after) && memcmp(&before, &after, sizeof after) == 0;
    return has_stayed ? result : (struct unwind_result){0};
}

static const char *explain(int cause)
{
    switch (cause) {
    case ETIMEDOUT:
        return "it is in a wait that cannot be interrupted";
    case ENOEXEC:
        return "it is a 32-bit program";
    case EPERM:
        return "it has ended, a debugger holds it, or tare may not trace it";
    default:
        return "it has ended";
    }
}

static void keep_python_frame(struct thread_dump *dump, const struct python_line_name *place)
{
    struct symbol_row symbol = {place->name, place->file, place->line};
    batch_add_naming(dump->names, (struct naming_row){.frame_id = (uint32_t)dump->frames.count,
                                                      .symbols = &symbol,
                                                      .symbol_count = 1});
    const char *library = place->file ? arena_strdup(&dump->arena, place->file) : "[tare]";
    vector_push(&dump->frames, {0, place->line, library, NULL});
}

static void keep_frames(struct dumper *dumper, struct dumped_thread *thread,
                        struct unwind_result result)
{
    struct thread_dump *dump = dumper->dump;
    static const struct python_line_name unread = {.name = "[unread Python]"};
    if (result.count == 0)
        python_reading_free(&dumper->reading);
    struct python_stack python = python_reading_stack(&dumper->reading);
    const struct python_line_name *next_line = dumper->reading.places.items;
    AUTO_FREE struct unwind_frame *frames =
        mem_alloc(python_woven_room(&python, result.count), sizeof *frames);
    result = python_weave(&python, dumper->frames, result, frames);
    thread->end = result.end;
    thread->first_frame = dump->frames.count;
    thread->frame_count = result.count;
    for (const struct unwind_frame *frame = frames; frame < frames + result.count; frame++) {
        const struct place *place = place_of(frame);
        uint32_t id = (uint32_t)dump->frames.count;
        if (python_is_place(frame->address)) {
            keep_python_frame(dump, frame->address == PYTHON_UNREAD ? &unread : next_line++);
            continue;
        }
        if (!place) {
            vector_push(&dump->frames, {frame->address, frame->address, "[anon]", NULL});
            generated_name(&dumper->space->generated, dump->names, id, frame->address);
            continue;
        }
        struct code_file *file = place->module->file;
        vector_push(&dump->frames,
                    {frame->address, place->address, arena_strdup(&dump->arena, file->path), NULL});
        if (!place->module->problem)
            vector_push(&dumper->requests, {code_file_keep(file), place->address, id});
    }
}

struct inspection {
    struct dumper *dumper;
    pid_t tid;
    int cause;
    struct unwind_result result;
};

static void *pause_and_walk(void *context)
{
    struct inspection *inspection = context;
    struct paused_thread paused;
    inspection->cause = pause_thread(inspection->tid, &paused);
    if (inspection->cause == 0) {
        inspection->result = walk(inspection->dumper, inspection->tid, &paused.registers);
        resume_thread(&paused);
    }
    return NULL;
}

/* A thread that did not stop in time would stop later, and stay stopped. Only the end of its tracer
 * lets go of it, so each has a tracer of its own. Returns 0 or an errno. */
static int walk_paused(struct dumper *dumper, pid_t tid, struct unwind_result *result)
{
    struct inspection inspection = {dumper, tid, 0, *result};
    pthread_t tracer;
    int cause = pthread_create(&tracer, NULL, pause_and_walk, &inspection);
    if (cause)
        return cause;
    pthread_join(tracer, NULL);
    *result = inspection.result;
    return inspection.cause;
}

static void dump_thread(struct dumper *dumper, pid_t tid)
{
    struct thread_dump *dump = dumper->dump;
    pid_t pid = dumper->space->pid;
    struct task_stat stat;
    if (!procfs_stat(pid, tid, &stat))
        return;
    struct dumped_thread thread = {
        .tid = tid, .name = arena_strdup(&dump->arena, stat.name), .state = stat.state};
    char channel[WAIT_CHANNEL_SIZE];
    if (file_read_line(procfs_path(pid, tid, "wchan").text, channel, sizeof channel) && *channel &&
        strcmp(channel, "0") != 0)
        thread.wait_channel = arena_strdup(&dump->arena, channel);

    struct unwind_result result = walk_blocked(dumper, tid);
    if (result.end != UNWIND_COMPLETE && (result.count == 0 || !pause_would_cut_short(pid, tid))) {
        int cause = walk_paused(dumper, tid, &result);
        if (cause && result.count == 0) {
            thread.problem = explain(cause);
            dumper->refusal = cause;
        }
    }
    keep_frames(dumper, &thread, result);
    vector_push(&dump->threads, thread);
}

static void name_frames(struct dumper *dumper)
{
    struct thread_dump *dump = dumper->dump;
    struct namer *namer = namer_new(NULL);
    namer_name(namer, &dumper->requests, dump->names);
    namer_free(namer);
    VECTOR_EACH (naming, &dump->names->namings)
        dump->frames.items[naming->frame_id].naming = naming;
}

static struct error *refused(pid_t pid)
{
    return error_new("tare may not read process %d. It must be your own, and held by no debugger; "
                     "if kernel.yama.ptrace_scope is not 0, run tare as root",
                     pid);
}

static struct error *dump_threads(struct dumper *dumper)
{
    pid_t pid = dumper->space->pid;
    if (!space_read_from_procfs(dumper->space)) {
        struct task_stat stat;
        bool is_zombie = procfs_stat(pid, 0, &stat) && stat.state == 'Z';
        return is_zombie ? error_new("process %d has exited", pid) : refused(pid);
    }
    if (dumper->python_wish != WIRE_PYTHON_OFF &&
        python_remote_find(&dumper->python, dumper->space,
                           dumper->python_wish == WIRE_PYTHON_FULL) == PYTHON_UNKNOWN_VERSION) {
        AUTO_FREE char *text = python_explain_version(dumper->python.interpreter.layout.minor);
        batch_add_note(dumper->dump->names, "python-version", text);
    }
    AUTO_VECTOR pid_list tids = {0};
    procfs_list(procfs_path(pid, 0, "task").text, &tids);
    VECTOR_EACH (tid, &tids)
        dump_thread(dumper, *tid);
    if (dumper->dump->frames.count == 0 && dumper->refusal == EPERM)
        return refused(pid);
    name_frames(dumper);
    return NULL;
}

struct error *thread_dump_take(pid_t pid, enum wire_python python, struct thread_dump *dump)
{
    *dump = (struct thread_dump){.names = NEW(struct batch)};
    if (process_is_gone(pid))
        return error_new("there is no process %d", pid);
    struct dumper dumper = {.dump = dump,
                            .python_wish = python,
                            .frames = mem_alloc(MOST_FRAMES, sizeof *dumper.frames)};
    dumper.space = space_new(&dumper.modules, pid, NO_NUMBER, NULL);
    struct error *error = dump_threads(&dumper);
    space_free(dumper.space);
    module_set_free(&dumper.modules);
    name_requests_free(&dumper.requests);
    python_reading_free(&dumper.reading);
    free(dumper.frames);
    return error;
}

void thread_dump_free(struct thread_dump *dump)
{
    vector_free(&dump->threads);
    vector_free(&dump->frames);
    batch_free(TAKE(dump->names));
    arena_free(&dump->arena);
}
