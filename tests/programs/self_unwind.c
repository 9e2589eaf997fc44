/* Interrupts itself at arbitrary instructions and walks its own stack, from inside the handler and
 * so through the signal frame. Prints each stack, innermost first, and how the walk ended. With the
 * argument "check", a walk must also equal that of libgcc's unwinder. Built with src/unwind. */
#include "unwind/cfi.h"
#include "unwind/walk.h"
#include "work.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { SAMPLES = 150, DEPTH = 32, SEGMENTS = 64 };

static struct segment {
    uint64_t start, end, bias;
    struct cfi_table table;
} segments[SEGMENTS];
static size_t segment_count;

static struct sample {
    struct unwind_frame frames[DEPTH];
    struct unwind_result result;
    void *expected[DEPTH];
    int expected_count;
} samples[SAMPLES];
static volatile int taken;
static int checks;
static uint64_t stack_top;

static int note_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct cfi_table table = {0};
    for (const ElfW(Phdr) *header = object->dlpi_phdr;
         header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        if (header->p_type != PT_GNU_EH_FRAME)
            continue;
        table.header = (struct cfi_section){(void *)(object->dlpi_addr + header->p_vaddr),
                                            header->p_memsz, header->p_vaddr};
        cfi_header_frames_address(&table.header, &table.frames.address);
        table.frames.bytes = (void *)(object->dlpi_addr + table.frames.address);
        table.frames.size = INT32_MAX;
    }
    for (const ElfW(Phdr) *header = object->dlpi_phdr;
         header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        uint64_t start = object->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD && header->p_flags & PF_X && segment_count < SEGMENTS)
            segments[segment_count++] =
                (struct segment){start, start + header->p_memsz, object->dlpi_addr, table};
    }
    return 0;
}

static const struct segment *segment_at(uint64_t address)
{
    for (size_t i = 0; i < segment_count; i++) {
        if (address >= segments[i].start && address < segments[i].end)
            return &segments[i];
    }
    return NULL;
}

static bool find_place(void *context, uint64_t address, struct unwind_place *place)
{
    (void)context;
    static struct cfi_scratch scratch;
    static struct unwind_rule rule;
    const struct segment *segment = segment_at(address);
    bool has_rule = segment && cfi_compile(&segment->table, address - segment->bias, &scratch,
                                           &rule) == CFI_FOUND;
    *place = (struct unwind_place){.rule = has_rule ? &rule : NULL};
    return segment;
}

static bool read_code(void *context, uint64_t address, uint64_t *word)
{
    (void)context;
    if (segment_at(address))
        memcpy(word, (void *)address, sizeof *word);
    return segment_at(address);
}

FRAME void on_tick(int number);
void on_tick(int number)
{
    (void)number;
    if (taken == SAMPLES)
        return;
    /* qemu returns from a handler through a page that belongs to no object. */
    uint64_t trampoline = (uint64_t)__builtin_return_address(0);
    if (!segment_at(trampoline))
        segments[segment_count++] = (struct segment){.start = trampoline, .end = trampoline + 8};

    static ucontext_t context;
    struct unwind_registers registers;
    getcontext(&context);
    unwind_registers_from_context(&registers, &context);
    uint64_t sp = registers.value[UNWIND_SP];
    struct unwind_target target = {find_place, read_code, NULL, (void *)sp, sp, stack_top - sp};
    struct sample *sample = &samples[taken];
    sample->result = unwind_walk(&target, &registers, sample->frames, DEPTH);
    if (checks)
        sample->expected_count = backtrace(sample->expected, DEPTH);
    taken++;
}

FRAME void tiny_leaf(void);
void tiny_leaf(void)
{
    spin(3);
}

FRAME void with_alloca(int size);
void with_alloca(int size)
{
    char bytes[size];
    __asm__ volatile("" : : "r"(bytes) : "memory");
    tiny_leaf();
}

FRAME void over_aligned(int size);
void over_aligned(int size)
{
    _Alignas(128) char aligned[128];
    char bytes[size];
    __asm__ volatile("" : : "r"(aligned), "r"(bytes) : "memory");
    with_alloca(size);
}

FRAME void outer(void);
void outer(void)
{
    for (int i = 0; taken < SAMPLES; i++)
        over_aligned(1 + (i & 63));
}

/* The first frame is the handler, at another call; an interrupted one is not at a return address.
 */
static bool equals_libgcc(const struct sample *sample)
{
    bool is_equal = (size_t)sample->expected_count == sample->result.count;
    for (size_t i = 1; is_equal && i < sample->result.count; i++)
        is_equal = (uint64_t)sample->expected[i] - sample->frames[i].address <= 1;
    return is_equal;
}

int main(int count, char **words)
{
    checks = count > 1 && strcmp(words[1], "check") == 0;
    stack_top = (uint64_t)words;
    dl_iterate_phdr(note_object, NULL);
    backtrace(samples[0].expected, 1); /* loads libgcc */
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 5000}}, NULL);
    outer();
    for (const struct sample *sample = samples; sample < samples + SAMPLES; sample++) {
        for (size_t i = 0; i < sample->result.count; i++) {
            Dl_info info = {0};
            dladdr((void *)sample->frames[i].address, &info);
            printf("%s ", info.dli_sname ? info.dli_sname : "?");
        }
        const char *end = sample->result.end == UNWIND_COMPLETE ? "complete" : "cut";
        puts(checks && !equals_libgcc(sample) ? "differs" : end);
    }
    return 0;
}
