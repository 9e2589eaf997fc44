#include "record/scan/libraries.h"

#include "base/file.h"
#include "base/procfs.h"
#include "base/text.h"
#include "record/smaps/owners.h"
#include "symbols/section.h"

#include <elf.h>

#if defined(__x86_64__)
enum { THREAD_OFFSET_RELOCATION = R_X86_64_TPOFF64 };
#else
enum { THREAD_OFFSET_RELOCATION = R_AARCH64_TLS_TPREL };
#endif

enum library_role library_role(const struct module *module)
{
    static const char *const of_libc[] = {"libc.so.", "libc-2.", "ld-linux-", "ld-2.", NULL};
    const char *path = module->file->path, *name = path_basename(path);
    if (owners_is_agent(path))
        return LIBRARY_AGENT;
    if (starts_with_any(name, of_libc))
        return LIBRARY_LIBC;
    return owners_is_allocator(path) ? LIBRARY_ALLOCATOR : LIBRARY_OF_PROGRAM;
}

/* See CALLS_ALLOCATOR of the agent. */
bool library_calls_allocator_at(const struct module *module, uint64_t address)
{
    if (module->problem || library_role(module) != LIBRARY_AGENT)
        return false;
    const struct binary_section *hooks = binary_section(&module->binary, "allocator_callers");
    return hooks && address - hooks->address < hooks->size;
}

library_list libraries_list(const struct space *space, const struct layout *layout)
{
    library_list libraries = {0};
    VECTOR_EACH (region, &space->regions) {
        const struct smaps_row *row = layout_find(layout, region->start);
        struct library library = {region->module, -region->to_module};
        bool is_listed = libraries.count > 0 && vector_last(&libraries).module == library.module &&
                         vector_last(&libraries).bias == library.bias;
        if (library.module && !library.module->problem && !is_listed && row &&
            row->protection & SMAPS_EXECUTE)
            vector_push(&libraries, library);
    }
    return libraries;
}

uint64_t library_thread_local_bytes(const struct library *library)
{
    const uint64_t largest = 1 << 30;
    uint64_t start = UINT64_MAX, end = 0;
    VECTOR_EACH (section, &library->module->binary.sections) {
        if (section->flags & SHF_TLS) {
            start = LEAST(start, section->address);
            end = GREATEST(end, section->address + section->size);
        }
    }
    return end > start && end - start < largest ? end - start : 0;
}

/* The loader has put that offset, plus the place of one of its variables, in its GOT. */
bool library_thread_local_offset(const struct library *agent, pid_t tid, int64_t *offset)
{
    AUTO(binary_bytes_free) struct binary_bytes table = {0};
    binary_copy_section(&agent->module->binary, ".rela.dyn", &table);
    Elf64_Rela entry;
    for (size_t at = 0; at + sizeof entry <= table.size; at += sizeof entry) {
        memcpy(&entry, table.bytes + at, sizeof entry);
        if (entry.r_info != ELF64_R_INFO(0, THREAD_OFFSET_RELOCATION))
            continue;
        uint64_t word;
        if (process_read(tid, agent->bias + entry.r_offset, &word, sizeof word) != sizeof word)
            return false;
        *offset = (int64_t)(word - (uint64_t)entry.r_addend);
        return true;
    }
    return false;
}
