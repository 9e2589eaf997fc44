/* Linkers lay out their stubs differently, but each stub jumps through a slot of the GOT, and the
 * relocation of that slot says where to. */
#include "symbols/plt.h"

#include "base/map.h"
#include "symbols/elf_symbols.h"

#include <elf.h>

struct target {
    uint64_t slot;
    uint64_t resolver; /* of an indirect function, if there is no symbol */
    uint32_t symbol;
    const char *name; /* once it has been asked for */
};

struct plt {
    const struct binary *binary;
    struct symbol_table *symbols;
    VECTOR(const struct binary_section *) sections;
    bool has_read_targets;
    struct elf_symbols imports;
    VECTOR(struct target) targets; /* those of .rela.plt first, in its order */
    struct map target_by_slot;
    struct arena arena;
};

struct stub {
    uint64_t start, size;
    struct target *target;
};

struct plt *plt_open(const struct binary *binary, struct symbol_table *symbols)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    struct plt *plt = NEW(struct plt);
    plt->binary = binary;
    plt->symbols = symbols;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct binary_section *section = binary_section(binary, names[i]);
        if (section)
            vector_push(&plt->sections, section);
    }
    return plt;
}

void plt_close(struct plt *plt)
{
    if (!plt)
        return;
    elf_symbols_close(&plt->imports);
    vector_free(&plt->sections);
    vector_free(&plt->targets);
    map_free(&plt->target_by_slot);
    arena_free(&plt->arena);
    free(plt);
}

static void read_relocations(struct plt *plt, const char *name, bool keep_all)
{
    enum { BLOCK = 2048 * sizeof(Elf64_Rela) };
    bool is_x86 = plt->binary->machine == EM_X86_64;
    struct section *section = section_open(plt->binary, name);
    for (uint64_t offset = 0; offset < section_size(section); offset += BLOCK) {
        struct cursor cursor = section_view(section, offset, BLOCK);
        while (cursor_left(&cursor) >= sizeof(Elf64_Rela)) {
            struct target target = {.slot = cursor_u64(&cursor)};
            uint32_t type = cursor_u32(&cursor);
            target.symbol = cursor_u32(&cursor);
            target.resolver = cursor_u64(&cursor);
            if (keep_all || type == (is_x86 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT) ||
                type == (is_x86 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE)) {
                map_insert(&plt->target_by_slot, target.slot, NULL)->number =
                    (int64_t)plt->targets.count;
                vector_push(&plt->targets, target);
            }
        }
        section_forget(section, offset, BLOCK);
    }
    section_close(section);
}

static struct target *target_of_slot(struct plt *plt, uint64_t slot)
{
    union map_value *index = map_find(&plt->target_by_slot, slot);
    return index ? &plt->targets.items[index->number] : NULL;
}

static bool skip_code(struct cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    return cursor_left(code) >= size && memcmp(code->bytes + code->at, bytes, size) == 0 &&
           cursor_skip(code, size);
}

static struct stub decode_x86_stub(struct plt *plt, const struct binary_section *section,
                                   uint64_t address)
{
    /* Stubs that only jump are 8 bytes long; in others a push follows the jump. */
    uint8_t bytes[16] = {0};
    binary_read(plt->binary, section->address, bytes, sizeof bytes);
    bool is_short = bytes[0] == 0xff && bytes[1] == 0x25 && bytes[6] != 0x68;
    struct stub stub = {.size = is_short ? 8 : 16};
    stub.start = address - (address - section->address) % stub.size;

    struct cursor code = cursor_over(bytes, binary_read(plt->binary, stub.start, bytes, stub.size));
    skip_code(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (skip_code(&code, "\x68")) {       /* push $index, the lazy half of a stub in .plt.sec */
        uint32_t index = cursor_u32(&code);
        stub.target = index < plt->targets.count ? &plt->targets.items[index] : NULL;
        return stub;
    }
    if (skip_code(&code, "\x41\xbb")) /* mov $index, %r11d */
        cursor_u32(&code);
    skip_code(&code, "\xf2");           /* bnd */
    if (skip_code(&code, "\xff\x25")) { /* jmp *slot(%rip) */
        int32_t distance = (int32_t)cursor_u32(&code);
        stub.target = target_of_slot(plt, stub.start + code.at + (uint64_t)distance);
    }
    return stub;
}

/* [bti c]; adrp x16, page; ldr x17, [x16, #offset]; add x16, ...; [autia1716]; br x17; [nop] */
static struct stub decode_arm_stub(struct plt *plt, uint64_t address)
{
    const uint32_t bti = 0xd503245f;
    const uint32_t branch = 0xd61f0220;
    address &= ~UINT64_C(3);
    for (uint64_t back = 0; back <= 24; back += 4) {
        uint64_t at = address + 4 - back;
        uint32_t code[5] = {0}; /* from the instruction before `at` */
        binary_read(plt->binary, at - 4, code, sizeof code);
        bool is_stub = (code[1] & 0x9f00001f) == 0x90000010 && (code[2] & 0xffc003ff) == 0xf9400211;
        if (!is_stub || (back == 0 && code[0] != bti))
            continue;
        uint32_t pages = (code[1] >> 5 & 0x7ffff) << 2 | (code[1] >> 29 & 3);
        int64_t distance = (int64_t)(int32_t)(pages << 11) * 2;
        uint64_t slot = (at & ~UINT64_C(0xfff)) + (uint64_t)distance + (code[2] >> 10 & 0xfff) * 8;
        return (struct stub){.start = code[0] == bti ? at - 4 : at,
                             .size = code[0] == bti || code[4] != branch ? 24 : 16,
                             .target = target_of_slot(plt, slot)};
    }
    return (struct stub){0};
}

static const char *name_target(struct plt *plt, struct target *target)
{
    if (target->name)
        return target->name;
    const char *name = NULL;
    struct elf_symbol import;
    struct function_symbol resolver;
    if (target->symbol && elf_symbols_read(&plt->imports, target->symbol, &import))
        name = section_string(plt->imports.names, import.name);
    else if (symbol_table_find(plt->symbols, target->resolver, &resolver))
        name = resolver.name;
    if (name) {
        AUTO_FREE char *full = mem_printf("%.*s@plt", (int)strcspn(name, "@"), name);
        target->name = arena_strdup(&plt->arena, full);
    }
    return target->name;
}

static struct stub decode_stub(struct plt *plt, const struct binary_section *section,
                               uint64_t address)
{
    uint16_t machine = plt->binary->machine;
    if (!plt->binary->is_64_bit || (machine != EM_X86_64 && machine != EM_AARCH64))
        return (struct stub){0};
    if (!plt->has_read_targets) {
        plt->has_read_targets = true;
        plt->imports = elf_symbols_open(plt->binary, SHT_DYNSYM);
        read_relocations(plt, ".rela.plt", true);
        read_relocations(plt, ".rela.dyn", false);
    }
    return machine == EM_X86_64 ? decode_x86_stub(plt, section, address)
                                : decode_arm_stub(plt, address);
}

bool plt_find(struct plt *plt, uint64_t address, struct function_symbol *found)
{
    VECTOR_EACH (each, &plt->sections) {
        const struct binary_section *section = *each;
        if (address - section->address >= section->size)
            continue;
        struct stub stub = decode_stub(plt, section, address);
        const char *name = stub.target ? name_target(plt, stub.target) : NULL;
        *found = name ? (struct function_symbol){name, stub.start, stub.size}
                      : (struct function_symbol){section->name, section->address, section->size};
        return true;
    }
    return false;
}
