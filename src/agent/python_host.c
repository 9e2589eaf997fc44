#include "agent/python_host.h"

#include "agent/channel.h"
#include "agent/next.h"
#include "wire/kernel.h"
#include "wire/python.h"
#include "wire/text.h"

#include <limits.h>
#include <sys/mman.h>

enum { FIRST_MINOR_WITH_OWN_TLS = 15, NAP_NS = 100000, MOST_NAPS = 20000 };

const struct python_interpreter *_Atomic python_host;

static struct {
    struct python_interpreter interpreter;
    const struct link_map *object;
    bool is_known;
    uint64_t code_start, code_end; /* empty if the object has more than the interpreter */
    void *(*get_state)(void);
    int (*is_finalizing)(void);
    bool has_state_slot;
    ptrdiff_t state_slot; /* from `landmark`, in every thread */
} host;

static _Atomic uint32_t unmappings;
static _Atomic int32_t readers;
static __thread char landmark;

static const uint8_t *view_own_data(void *context, uint64_t address, size_t size)
{
    (void)context, (void)size;
    return (const uint8_t *)address;
}

/* As the loader binds it: the executable may hold a copy of a library's variable. */
static uint64_t find_variable(const char *name, uint64_t *size)
{
    for (const struct link_map *object = next_first_object(); object; object = object->l_next) {
        const Elf64_Sym *symbol = next_variable(object, name);
        if (symbol && size)
            *size = symbol->st_size;
        if (symbol)
            return object->l_addr + symbol->st_value;
    }
    return 0;
}

static bool holds_interpreter_alone(void)
{
    static char own_path[PATH_MAX];
    const char *path = host.object->l_name;
    if (!*path &&
        KERNEL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", own_path, sizeof own_path - 1) > 0)
        path = own_path;
    return python_is_interpreter_name(wire_basename(path));
}

/* A library that asks for its own thread-local variable may call malloc, so in a signal handler the
 * variable has to be read directly. It is the word whose change the function sees. */
static void find_state_slot(void *volatile *words, size_t count)
{
    for (size_t i = 0; i < count && !host.has_state_slot; i++) {
        void *content = words[i];
        words[i] = &landmark;
        host.has_state_slot = host.get_state() == &landmark;
        words[i] = content;
        host.state_slot = (ptrdiff_t)((uintptr_t)&words[i] - (uintptr_t)&landmark);
    }
}

static int survey_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (object->dlpi_name != host.object->l_name)
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uint64_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            host.code_start = host.code_start ? host.code_start : start;
            host.code_end = start + segment->p_memsz;
        }
        if (segment->p_type == PT_TLS && object->dlpi_tls_data &&
            host.interpreter.layout.minor >= FIRST_MINOR_WITH_OWN_TLS)
            find_state_slot(object->dlpi_tls_data, segment->p_memsz / sizeof(void *));
    }
    return 1;
}

bool python_host_find(void)
{
    const struct link_map *object = next_first_object();
    while (object && !(host.get_state = next_in_object(object, "PyGILState_GetThisThreadState")))
        object = object->l_next;
    struct python_symbols *symbols = &host.interpreter.symbols;
    if (!object)
        return false;
    host.object = object;
    symbols->runtime = find_variable(PYTHON_RUNTIME_SYMBOL, &symbols->runtime_size);
    symbols->code_type = find_variable(PYTHON_CODE_TYPE_SYMBOL, NULL);
    symbols->version = find_variable(PYTHON_VERSION_SYMBOL, NULL);
    symbols->is_from_3_10_on = next_symbol(object, PYTHON_3_10_SYMBOL);
    host.is_finalizing = next_in_object(object, "Py_IsFinalizing");
    if (!host.is_finalizing)
        host.is_finalizing = next_in_object(object, "_Py_IsFinalizing");
    struct python_reader reader = {.interpreter = &host.interpreter, .view = view_own_data};
    host.is_known = symbols->runtime && symbols->code_type &&
                    python_identify(&host.interpreter, &reader) && host.is_finalizing;
    if (host.is_known)
        NEXT_LAZY(dl_iterate_phdr)(survey_object, NULL);
    if (!holds_interpreter_alone())
        host.code_end = 0;
    return host.is_known;
}

int python_host_minor(void)
{
    return host.is_known ? host.interpreter.layout.minor : 0;
}

void python_host_start(void)
{
    enum wire_python wish = channel_header()->python;
    python_host = NULL;
    if (!host.object || wish == WIRE_PYTHON_OFF)
        return;
    host.interpreter.hidden_start = host.code_start;
    host.interpreter.hidden_end = wish == WIRE_PYTHON_FULL ? 0 : host.code_end;
    struct wire_python_found found = {channel_record(WIRE_PYTHON_FOUND),
                                      (uint32_t)host.interpreter.layout.minor, host.is_known};
    channel_send(&found.record, sizeof found, NULL, 0);
    python_host = host.is_known ? &host.interpreter : NULL;
}

void python_host_after_fork(void)
{
    readers = 0;
}

static uint64_t own_state(void)
{
    if (host.has_state_slot)
        return *(const volatile uint64_t *)((uintptr_t)&landmark + (uintptr_t)host.state_slot);
    return (uint64_t)host.get_state();
}

/* The thread that ends the interpreter frees the states and frames of daemon threads, though they
 * may be running native code. So reading stops then, and unmapping waits for the last reader. */
uint64_t python_host_enter(void)
{
    uint64_t state = own_state();
    if (!state)
        return 0;
    readers++;
    if (!host.is_finalizing())
        return state;
    readers--;
    return 0;
}

void python_host_leave(void)
{
    readers--;
}

void python_host_before_unmap(void)
{
    if (!host.is_known)
        return;
    unmappings++;
    for (int naps = 0; readers > 0 && host.is_finalizing(); naps++) {
        /* A signal handler may have left one by longjmp. */
        if (naps == MOST_NAPS)
            readers = 0;
        kernel_nap(NAP_NS);
    }
}

uint32_t python_host_unmappings(void)
{
    return atomic_load_explicit(&unmappings, memory_order_relaxed);
}

HOOK __attribute__((weak)) int munmap(void *address, size_t size)
{
    python_host_before_unmap();
    return NEXT_LAZY(munmap)(address, size);
}
