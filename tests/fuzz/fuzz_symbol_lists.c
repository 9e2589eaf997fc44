/* Perf maps, jitdump files and /proc/kallsyms: the input is read as each of them. */
#include "base/memory.h"
#include "fuzz/fuzz_file.h"
#include "symbols/jit.h"
#include "symbols/kernel.h"

static const uint64_t addresses[] = {0, 0x1000, 0x1010, 0x5000, 0xffffffff81000010, UINT64_MAX};

static void read_as_jit(enum jit_format format, const uint8_t *data, size_t size)
{
    int fd = fuzz_file(data, size / 2);
    struct jit_symbols *symbols = jit_symbols_new();
    jit_symbols_add_file(symbols, format, fd, "input");
    jit_symbols_refresh(symbols, 1);
    if (write(fd, data + size / 2, size - size / 2) < 0)
        abort();
    jit_symbols_refresh(symbols, 2);
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        struct symbol_info info;
        uint64_t id = 0;
        if (jit_symbols_lookup(symbols, addresses[i], 1, &info, &id) &&
            addresses[i] - info.function_start >= info.function_size)
            abort();
    }
    jit_symbols_free(symbols);
}

static void read_as_kallsyms(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = fuzz_file(data, size);
    AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", fd);
    struct kernel_symbols *symbols = NULL;
    error_free(kernel_symbols_open(path, &symbols));
    struct symbol_info info;
    for (size_t i = 0; symbols && i < COUNT_OF(addresses); i++)
        kernel_symbols_lookup(symbols, addresses[i], &info, NULL);
    kernel_symbols_close(symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_jit(JIT_PERF_MAP, data, size);
    read_as_jit(JIT_DUMP, data, size);
    read_as_kallsyms(data, size);
    return 0;
}
