#include "agent/module.h"

#include "agent/channel.h"
#include "agent/next.h"
#include "wire/kernel.h"
#include "wire/text.h"

#include <string.h>
#include <sys/auxv.h>

static uint64_t page_size, vdso_header, loader_bias, executable_bias;
static char executable_name[PATH_MAX];

void module_start(void)
{
    page_size = getauxval(AT_PAGESZ);
    vdso_header = getauxval(AT_SYSINFO_EHDR);
    loader_bias = _r_debug.r_ldbase;
    executable_bias = next_first_object()->l_addr;
    const char *name = (const char *)getauxval(AT_EXECFN);
    struct wire_text copy = {executable_name, sizeof executable_name, 0};
    wire_text_add(&copy, name ? name : "");
}

static uint64_t hash_name(const struct loaded_object *object, struct probe *probe,
                          struct module_paths *paths)
{
    if (!probe_string(probe, paths->name, object->name, sizeof paths->name))
        return 0;
    uint64_t hash = 1;
    for (const char *at = paths->name; *at; at++)
        hash = hash * 131 + (uint8_t)*at;
    return hash;
}

/* `address` is one of the module's own. */
static const Elf64_Phdr *segment_at(const struct module *module, uint64_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

/* From `address` to the end of its segment. Empty if that cannot be read. */
static struct cfi_section section_from(const struct module *module, struct probe *probe,
                                       uint64_t address)
{
    const Elf64_Phdr *segment = segment_at(module, address);
    uint64_t in_memory = module->object.bias + address;
    if (!segment || !(segment->p_flags & PF_R) || !probe_readable(probe, in_memory, 1))
        return (struct cfi_section){0};
    uint64_t size = segment->p_vaddr + segment->p_memsz - address;
    return (struct cfi_section){(const uint8_t *)in_memory, size, address};
}

static void find_table(struct module *module, struct probe *probe, const Elf64_Phdr *index)
{
    struct cfi_table table = {.header = section_from(module, probe, index->p_vaddr)};
    uint64_t frames;
    if (table.header.size > index->p_memsz)
        table.header.size = index->p_memsz;
    if (!table.header.bytes || !cfi_header_frames_address(&table.header, &frames))
        return;
    table.frames = section_from(module, probe, frames);
    if (table.frames.bytes)
        module->table = table;
}

bool module_read(struct module *module, struct probe *probe, uint64_t address,
                 struct module_paths *paths)
{
    struct loaded_object object;
    Elf64_Ehdr elf;
    if (!loader_find(probe, address, &object) ||
        !probe_copy(probe, &elf, object.header, sizeof elf) ||
        !wire_after_prefix((const char *)elf.e_ident, ELFMAG) ||
        !probe_readable(probe, object.header + elf.e_phoff, elf.e_phnum * sizeof(Elf64_Phdr)))
        return false;
    bool starts_processes = object.bias == executable_bias || object.bias == loader_bias;
    *module = (struct module){
        .object = object,
        .segments = (const Elf64_Phdr *)(object.header + elf.e_phoff),
        .segment_count = elf.e_phnum,
        .entry = starts_processes ? elf.e_entry : 0,
        .is_permanent = loader_is_permanent(&object),
    };
    if (!segment_at(module, address - object.bias))
        return false;
    module->name_hash = hash_name(&object, probe, paths);
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD)
            module->end = object.bias + segment->p_vaddr + segment->p_memsz;
        else if (segment->p_type == PT_GNU_EH_FRAME)
            find_table(module, probe, segment);
    }
    return address < module->end;
}

bool module_is_current(const struct module *module, struct probe *probe, uint64_t address,
                       struct module_paths *paths)
{
    if (module->is_permanent)
        return true;
    struct loaded_object object;
    return loader_find(probe, address, &object) && object.header == module->object.header &&
           hash_name(&object, probe, paths) == module->name_hash;
}

bool module_has_code_at(const struct module *module, uint64_t address)
{
    const Elf64_Phdr *segment = segment_at(module, address - module->object.bias);
    return segment && segment->p_flags & PF_X;
}

static bool read_link(const char *link, char path[PATH_MAX])
{
    long length = KERNEL(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return path[0] == '/';
}

/* The kernel's name for the file holds wherever the program has moved since, and unlike reading
 * /proc/self/maps, asking for it takes no descriptor. */
static bool ask_kernel_for_path(const struct wire_mapping *mapping, char path[PATH_MAX])
{
    char link[64];
    struct wire_text text = {link, sizeof link, 0};
    wire_text_add(&text, "/proc/self/map_files/");
    wire_text_add_number(&text, mapping->start, 16);
    wire_text_add(&text, "-");
    wire_text_add_number(&text, mapping->end, 16);
    return read_link(link, path);
}

const char *module_path(const struct module *module, struct probe *probe,
                        struct module_paths *paths)
{
    if (!probe_string(probe, paths->name, module->object.name, sizeof paths->name))
        return "";
    if (!paths->name[0] && read_link("/proc/self/exe", paths->resolved))
        return paths->resolved;
    const char *name = paths->name[0] ? paths->name : executable_name;
    if (name[0] == '/' || KERNEL(SYS_getcwd, paths->resolved, sizeof paths->resolved) <= 0)
        return name;
    struct wire_text path = {paths->resolved, sizeof paths->resolved, strlen(paths->resolved)};
    wire_text_add(&path, "/");
    wire_text_add(&path, name);
    return wire_text_fits(&path) ? paths->resolved : name;
}

static bool announce_segment(const struct module *module, const Elf64_Phdr *segment,
                             struct probe *probe, struct module_paths *paths)
{
    uint64_t start = module->object.bias + segment->p_vaddr, page_mask = ~(page_size - 1);
    struct wire_mapping mapping = {
        .start = start & page_mask,
        .end = (start + segment->p_memsz + page_size - 1) & page_mask,
        .file_offset = segment->p_offset & page_mask,
    };
    const char *path = "[vdso]";
    if (module->object.header != vdso_header) {
        path = ask_kernel_for_path(&mapping, paths->resolved) ? paths->resolved
                                                              : module_path(module, probe, paths);
        struct stat status;
        if (kernel_stat(AT_FDCWD, path, &status) == 0)
            mapping.inode = status.st_ino;
    }
    mapping.record = channel_record(WIRE_MAPPING);
    return channel_send_text(&mapping.record, sizeof mapping, path);
}

bool module_announce(const struct module *module, struct probe *probe, struct module_paths *paths)
{
    if (channel_is_beside_perf())
        return true;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            !announce_segment(module, segment, probe, paths))
            return false;
    }
    return true;
}
