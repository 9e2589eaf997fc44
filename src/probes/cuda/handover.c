#include "probes/cuda/handover.h"

#include "probes/cuda/library.h"
#include "probes/plugin.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#else
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#endif

/* None of them takes more than four pointers. */
typedef CUptiResult claim(void *first, void *second, void *third, void *fourth);

#define CLAIMS(X)                                                                                  \
    X(cuptiSubscribe)                                                                              \
    X(cuptiSubscribe_v2)                                                                           \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityRegisterTimestampCallback)                                                      \
    X(cuptiFinalize)

static void (*before_claim)(void);

#define DEFINE_DETOUR(name)                                                                        \
    static claim *real_##name;                                                                     \
    static CUptiResult detour_##name(void *first, void *second, void *third, void *fourth)         \
    {                                                                                              \
        before_claim();                                                                            \
        return real_##name(first, second, third, fourth);                                          \
    }
CLAIMS(DEFINE_DETOUR)

#define DETOUR_ROW(name) {#name, detour_##name, &real_##name},
static const struct {
    const char *name;
    claim *detour;
    claim **real;
} detours[] = {CLAIMS(DETOUR_ROW)};

enum { DETOUR_COUNT = COUNT_OF(detours) };

struct object {
    uintptr_t base;
    const Elf64_Sym *symbols;
    const char *names;
    uintptr_t sealed_start, sealed_end; /* what the loader has made read-only */
};

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)sysconf(_SC_PAGESIZE);
}

static void fill_slot(const struct object *object, uintptr_t slot, claim *detour)
{
    bool is_sealed = slot >= object->sealed_start && slot < object->sealed_end;
    if (is_sealed && mprotect((void *)page_of(slot), 1, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n((claim **)slot, detour, __ATOMIC_RELEASE);
    if (is_sealed)
        mprotect((void *)page_of(slot), 1, PROT_READ);
}

static void redirect(const struct object *object, const Elf64_Rela *relocations, size_t bytes)
{
    for (size_t i = 0; relocations && i < bytes / sizeof *relocations; i++) {
        uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        if (type != CALL_SLOT && type != ADDRESS_SLOT)
            continue;
        const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(relocations[i].r_info)];
        for (size_t j = 0; j < DETOUR_COUNT && symbol->st_shndx == SHN_UNDEF; j++) {
            if (*detours[j].real && strcmp(object->names + symbol->st_name, detours[j].name) == 0)
                fill_slot(object, object->base + relocations[i].r_offset, detours[j].detour);
        }
    }
}

static uint64_t entry_of(const Elf64_Dyn *entries, int64_t tag)
{
    while (entries->d_tag != DT_NULL && entries->d_tag != tag)
        entries++;
    return entries->d_tag == tag ? entries->d_un.d_val : 0;
}

/* The loader has added the base to these, except where it cannot write, as in the vDSO. */
static const void *table_of(const Elf64_Dyn *entries, int64_t tag, uintptr_t base)
{
    uintptr_t address = entry_of(entries, tag);
    return (const void *)(address && address < base ? base + address : address);
}

static int visit_object(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    struct object object = {.base = info->dlpi_addr};
    const Elf64_Dyn *entries = NULL;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t start = object.base + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC) {
            entries = (const Elf64_Dyn *)start;
        } else if (segment->p_type == PT_GNU_RELRO) {
            object.sealed_start = page_of(start);
            object.sealed_end = page_of(start + segment->p_memsz);
        }
    }
    if (!entries)
        return 0;
    object.symbols = table_of(entries, DT_SYMTAB, object.base);
    object.names = table_of(entries, DT_STRTAB, object.base);
    if (!object.symbols || !object.names)
        return 0;
    redirect(&object, table_of(entries, DT_JMPREL, object.base), entry_of(entries, DT_PLTRELSZ));
    redirect(&object, table_of(entries, DT_RELA, object.base), entry_of(entries, DT_RELASZ));
    return 0;
}

void handover_watch(void (*let_go)(void))
{
    if (!library.is_the_programs)
        return;
    before_claim = let_go;
    for (size_t i = 0; i < DETOUR_COUNT; i++)
        *detours[i].real = (claim *)dlsym(library.cupti, detours[i].name);
    dlerror(); /* older releases lack some */
    dl_iterate_phdr(visit_object, NULL);
}
