#include "analysis/disassembler.h"

#include "base/library.h"
#include "base/memory.h"

#ifndef TARE_HAS_CAPSTONE

struct error *disassembler_open(int machine, bool intel_syntax, struct disassembler **disassembler)
{
    (void)machine, (void)intel_syntax, (void)disassembler;
    return error_new("this tare was built without Capstone: install its headers and build again");
}

void disassembler_close(struct disassembler *disassembler)
{
    (void)disassembler;
}

void disassembler_decode(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
                         uint64_t address, struct instruction *instruction)
{
    (void)disassembler, (void)bytes, (void)address;
    *instruction = (struct instruction){.size = size, .text = "(unknown)"};
}

#else

#include <capstone.h>
#include <dlfcn.h>
#include <elf.h>
#include <string.h>
#include <sys/param.h>

static struct {
    __typeof__(cs_open) *cs_open;
    __typeof__(cs_option) *cs_option;
    __typeof__(cs_malloc) *cs_malloc;
    __typeof__(cs_disasm_iter) *cs_disasm_iter;
    __typeof__(cs_free) *cs_free;
    __typeof__(cs_close) *cs_close;
} capstone;

struct disassembler {
    csh handle;
    cs_insn *decoded;
    size_t alignment;
};

#define FIND(library, name) (capstone.name = (__typeof__(name) *)dlsym(library, #name))

static struct error *load_capstone(void)
{
    if (capstone.cs_close)
        return NULL;
    /* Its structures change between major versions. */
    AUTO_FREE char *name = mem_printf("libcapstone.so.%d", CS_API_MAJOR);
    void *library = library_open(name, TARE_CAPSTONE_FOLDER);
    if (library && FIND(library, cs_open) && FIND(library, cs_option) && FIND(library, cs_malloc) &&
        FIND(library, cs_disasm_iter) && FIND(library, cs_free) && FIND(library, cs_close))
        return NULL;
    return error_new("cannot load Capstone: %s", dlerror());
}

struct error *disassembler_open(int machine, bool intel_syntax, struct disassembler **disassembler)
{
    bool is_x86 = machine == EM_X86_64;
    if (!is_x86 && machine != EM_AARCH64)
        return error_new("its code is neither x86-64 nor AArch64");
    TRY(load_capstone());
    csh handle;
    cs_err status = capstone.cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64,
                                     is_x86 ? CS_MODE_64 : CS_MODE_LITTLE_ENDIAN, &handle);
    if (status != CS_ERR_OK)
        return error_new("this Capstone does not decode %s", is_x86 ? "x86-64" : "AArch64");
    if (is_x86 && !intel_syntax)
        capstone.cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    cs_insn *decoded = capstone.cs_malloc(handle);
    if (!decoded)
        mem_exhausted();
    *disassembler = NEW(struct disassembler);
    **disassembler = (struct disassembler){handle, decoded, is_x86 ? 1 : 4};
    return NULL;
}

void disassembler_close(struct disassembler *disassembler)
{
    if (!disassembler)
        return;
    capstone.cs_free(disassembler->decoded, 1);
    capstone.cs_close(&disassembler->handle);
    free(disassembler);
}

/* Both architectures write a direct branch as a name and one number. */
static uint64_t branch_target(const cs_insn *decoded)
{
    const char *name = decoded->mnemonic;
    if (name[0] != 'j' && name[0] != 'b' && !strstr(name, "call"))
        return 0;
    char *end;
    uint64_t target = strtoull(decoded->op_str + (decoded->op_str[0] == '#'), &end, 0);
    return *end || strcmp(name, "brk") == 0 ? 0 : target;
}

void disassembler_decode(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
                         uint64_t address, struct instruction *instruction)
{
    const cs_insn *decoded = disassembler->decoded;
    *instruction = (struct instruction){MIN(size, disassembler->alignment), 0, "(unknown)"};
    if (!capstone.cs_disasm_iter(disassembler->handle, &bytes, &size, &address,
                                 disassembler->decoded))
        return;
    instruction->size = decoded->size;
    instruction->target = branch_target(decoded);
    snprintf(instruction->text, sizeof instruction->text, "%-*s%s%s", decoded->op_str[0] ? 6 : 0,
             decoded->mnemonic, decoded->op_str[0] ? " " : "", decoded->op_str);
}

#endif
