/* Where the operators are those of the C++ library or of the allocator, they are malloc and free by
 * another name, and the hooks call those. Only when that fails does the real operator run, with its
 * new_handler and its exception. Operators of the program's own are left to do what they do. */
#include "agent/heap/new_hooks.h"

#include "agent/heap/malloc_hooks.h"
#include "wire/kernel.h"

#include <sys/auxv.h>
#include <sys/mman.h>

// clang-format off
#define NEW_FORMS(X)                                                                               \
    X(_Znwm, false) X(_Znam, false) X(_ZnwmRKSt9nothrow_t, false) X(_ZnamRKSt9nothrow_t, false)    \
    X(_ZnwmSt11align_val_t, true) X(_ZnamSt11align_val_t, true)                                    \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, true) X(_ZnamSt11align_val_tRKSt9nothrow_t, true)
#define DELETE_FORMS(X)                                                                            \
    X(_ZdlPv) X(_ZdaPv) X(_ZdlPvm) X(_ZdaPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdaPvRKSt9nothrow_t)      \
    X(_ZdlPvSt11align_val_t) X(_ZdaPvSt11align_val_t)                                              \
    X(_ZdlPvmSt11align_val_t) X(_ZdaPvmSt11align_val_t)                                            \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
// clang-format on

#define FORM_ENUMERATOR(name, ...) FORM##name,
#define FORM_NAME(name, ...) #name,
enum form { NEW_FORMS(FORM_ENUMERATOR) DELETE_FORMS(FORM_ENUMERATOR) FORMS };
static const char *const names[FORMS] = {NEW_FORMS(FORM_NAME) DELETE_FORMS(FORM_NAME)};

/* Each form takes up to three integers and pointers, which travel in registers. */
typedef void *any_new(size_t size, size_t second, size_t third);
typedef void any_delete(void *block, size_t second, size_t third);

enum route { ROUTE_UNKNOWN, ROUTE_MALLOC, ROUTE_OWN };

static _Atomic enum route route;
static void *_Atomic real_forms[FORMS];

/* The first object beside the agent that defines it. */
static const struct link_map *definer_of(const char *name)
{
    const struct link_map *object = next_first_object(), *agent = next_own_object();
    while (object && (object == agent || !next_symbol(object, name)))
        object = object->l_next;
    return object;
}

static bool precedes_agent(const struct link_map *object)
{
    const struct link_map *agent = next_own_object();
    while (object && object != agent)
        object = object->l_next;
    return object;
}

static bool is_usual(const struct link_map *object)
{
    return !precedes_agent(object) &&
           (allocator_is_object(object) || next_symbol(object, "_ZSt15get_new_handlerv"));
}

static __attribute__((noinline)) bool choose_route(void)
{
    if (route == ROUTE_UNKNOWN) {
        allocator_find();
        bool goes_to_malloc = !precedes_agent(definer_of("malloc"));
        for (size_t form = 0; form < FORMS; form++) {
            const struct link_map *definer = definer_of(names[form]);
            goes_to_malloc &= !definer || is_usual(definer);
        }
        route = goes_to_malloc ? ROUTE_MALLOC : ROUTE_OWN;
    }
    return route == ROUTE_MALLOC;
}

static inline bool is_malloc_route(void)
{
    return __builtin_expect(atomic_load_explicit(&route, memory_order_acquire) == ROUTE_MALLOC,
                            true);
}

static void *real_form(enum form form)
{
    return next_named(names[form], &real_forms[form]);
}

static CALLS_ALLOCATOR void *try_allocator(size_t size, size_t alignment)
{
    if (!alignment)
        return ALLOCATOR(malloc)(size);
    void *block;
    alignment = alignment < sizeof block ? sizeof block : alignment;
    return ALLOCATOR(posix_memalign)(&block, alignment, size) == 0 ? block : NULL;
}

/* The operator of the C++ library comes back to the hooks. What an allocator's does is its own. */
static __attribute__((noinline)) void *new_after_failure(size_t size, size_t second, size_t third,
                                                         enum form form)
{
    any_new *real = real_form(form);
    void *block = real ? real(size, second, third) : NULL;
    if (block && allocator_has_code_at((uint64_t)real))
        track_allocation(WIRE_MALLOC_HEAP, block, size);
    return block;
}

static __attribute__((noinline)) void *new_and_note(size_t size, size_t second, size_t third,
                                                    enum form form, size_t alignment,
                                                    const void *caller)
{
    void *block = noted(try_allocator(size, alignment), size, caller);
    return block ? block : new_after_failure(size, second, third, form);
}

static inline __attribute__((always_inline)) void *new_for(size_t size, size_t second, size_t third,
                                                           enum form form, bool is_aligned,
                                                           const void *caller)
{
    if (!is_malloc_route() && !choose_route())
        return ((any_new *)real_form(form))(size, second, third);
    if (!sampling_passes(size))
        return new_and_note(size, second, third, form, is_aligned ? second : 0, caller);
    void *block = is_aligned ? try_allocator(size, second) : ALLOCATOR(malloc)(size);
    return block ? block : new_after_failure(size, second, third, form);
}

static __attribute__((noinline)) void delete_by_route(void *block, size_t second, size_t third,
                                                      enum form form, const void *caller)
{
    any_delete *real = choose_route() ? NULL : real_form(form);
    if (real)
        real(block, second, third);
    else
        free_for(block, caller);
}

#define DEFINE_NEW(name, is_aligned)                                                               \
    HOOK any_new name;                                                                             \
    void *name(size_t size, size_t second, size_t third)                                           \
    {                                                                                              \
        return new_for(size, second, third, FORM##name, is_aligned, CALLER);                       \
    }
NEW_FORMS(DEFINE_NEW)

#define DEFINE_DELETE(name)                                                                        \
    HOOK any_delete name;                                                                          \
    void name(void *block, size_t second, size_t third)                                            \
    {                                                                                              \
        if (is_malloc_route())                                                                     \
            free_for(block, CALLER);                                                               \
        else                                                                                       \
            delete_by_route(block, second, third, FORM##name, CALLER);                             \
    }
DELETE_FORMS(DEFINE_DELETE)

/* The protection that the loader gave the page of the agent's symbol table. */
static int protection_at(const struct link_map *agent, uint64_t address)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)agent->l_addr;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(agent->l_addr + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++) {
        const Elf64_Phdr *segment = &segments[i];
        if (segment->p_type == PT_LOAD &&
            address - agent->l_addr - segment->p_vaddr < segment->p_memsz)
            return PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return PROT_READ;
}

/* The loader passes over a symbol without a value. */
static void withdraw(const char *name)
{
    const struct link_map *agent = next_own_object();
    Elf64_Sym *symbol = (Elf64_Sym *)next_symbol(agent, name);
    if (!symbol)
        return;
    uint64_t page_size = getauxval(AT_PAGESZ), address = (uint64_t)&symbol->st_value;
    uint64_t page = address - address % page_size;
    int protection = protection_at(agent, address);
    if (KERNEL(SYS_mprotect, page, page_size, protection | PROT_WRITE) != 0)
        return;
    symbol->st_value = 0;
    KERNEL(SYS_mprotect, page, page_size, protection);
}

/* In a program without C++, each library that it loads later would find operators of its own
 * choice, so the agent's must not come first. The hook on malloc sees what those do. */
void new_hooks_start(void)
{
    choose_route();
    for (size_t form = 0; form < FORMS; form++) {
        if (!definer_of(names[form]))
            withdraw(names[form]);
    }
}
