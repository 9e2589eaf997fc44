#include "record/stages/peek.h"

#include "base/arena.h"
#include "base/procfs.h"
#include "wire/note.h"

#include <elf.h>

enum {
    MOST_SEGMENTS = 64,
    MOST_NOTE_BYTES = 1024,
    MOST_PAGES = 1 << 20,
    MOST_BYTES = 256 << 20,
    SHELVES = 2,
};

struct shelves_note {
    Elf64_Nhdr header;
    char owner[8];
    int32_t distance;
};

struct remote_page {
    uint64_t address;
    void *bytes;
    size_t size;
};

typedef VECTOR(struct remote_page) remote_pages;

static bool read_all(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    return process_read(pid, address, bytes, size) == size;
}

/* At each multiple of 4, so the other notes need not be parsed. */
static uint64_t search_notes(pid_t pid, uint64_t address, uint64_t size)
{
    char notes[MOST_NOTE_BYTES];
    size = process_read(pid, address, notes, LEAST(size, (uint64_t)sizeof notes));
    for (size_t at = 0; at + sizeof(struct shelves_note) <= size; at += 4) {
        struct shelves_note note;
        memcpy(&note, notes + at, sizeof note);
        if (note.header.n_type == WIRE_SHELVES_NOTE &&
            note.header.n_namesz == sizeof WIRE_NOTE_OWNER &&
            memcmp(note.owner, WIRE_NOTE_OWNER, sizeof WIRE_NOTE_OWNER) == 0)
            return address + at + offsetof(struct shelves_note, distance) + (uint64_t)note.distance;
    }
    return 0;
}

static uint64_t search_module(pid_t pid, uint64_t start)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (!read_all(pid, start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_phnum > MOST_SEGMENTS ||
        !read_all(pid, start + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return 0;
    uint64_t bias = start, found = 0;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
            bias = start - segments[i].p_vaddr;
    }
    for (size_t i = 0; i < header.e_phnum && !found; i++) {
        if (segments[i].p_type == PT_NOTE)
            found = search_notes(pid, bias + segments[i].p_vaddr, segments[i].p_memsz);
    }
    return found;
}

static bool read_newest(pid_t pid, uint64_t shelves, size_t shelf, uint64_t *newest)
{
    uint64_t place;
    return read_all(pid, shelves + shelf * sizeof place, &place, sizeof place) &&
           read_all(pid, place, newest, sizeof *newest);
}

/* A program's data files are not touched. */
static bool starts_module(const struct procfs_maps *maps, size_t index)
{
    const struct procfs_mapping *first = &maps->mappings.items[index];
    if (first->offset != 0 || first->path[0] != '/')
        return false;
    for (size_t i = index; i < maps->mappings.count && i < index + 3; i++) {
        if (maps->mappings.items[i].executable && maps->mappings.items[i].inode == first->inode)
            return true;
    }
    return false;
}

/* Of several copies of the timers, only the one that keeps the totals has pages. */
uint64_t peek_find_shelves(pid_t pid)
{
    AUTO(procfs_maps_free) struct procfs_maps maps = {0};
    if (!procfs_read_maps(pid, &maps))
        return 0;
    for (size_t i = 0; i < maps.mappings.count; i++) {
        uint64_t newest = 0;
        uint64_t shelves =
            starts_module(&maps, i) ? search_module(pid, maps.mappings.items[i].start) : 0;
        if (shelves && read_newest(pid, shelves, 0, &newest) && newest)
            return shelves;
    }
    return 0;
}

static bool read_shelf(pid_t pid, uint64_t address, struct arena *arena, remote_pages *pages)
{
    for (size_t bytes = 0; address;) {
        struct wire_shelved_page head;
        if (!read_all(pid, address, &head, sizeof head) || head.page.magic != WIRE_TOTALS_MAGIC)
            return false;
        size_t size = head.page.used;
        bytes += size;
        if (bytes > MOST_BYTES || pages->count == MOST_PAGES)
            return false;
        vector_push(pages, {address, arena_alloc(arena, size), size});
        uint64_t start = address + offsetof(struct wire_shelved_page, page);
        if (!read_all(pid, start, vector_last(pages).bytes, size))
            return false;
        address = (uintptr_t)head.older;
    }
    return true;
}

bool peek_pages(pid_t pid, uint64_t shelves, struct totals_copy *copy)
{
    AUTO(arena_free) struct arena arena = {0};
    AUTO_VECTOR remote_pages pages = {0};
    for (size_t shelf = 0; shelf < SHELVES; shelf++) {
        uint64_t newest;
        if (!read_newest(pid, shelves, shelf, &newest) || !read_shelf(pid, newest, &arena, &pages))
            return false;
    }
    VECTOR_EACH (page, &pages)
        copy_put_page(copy, page->address, page->bytes, page->size);
    return pages.count > 0;
}
