#include "import/devices/data_types.h"

#include "base/memory.h"
#include "base/text.h"
#include "store/value.h"

#include <string.h>
#include <strings.h>

static int64_t element_size(const char *type)
{
    static const struct {
        const char *name;
        int size;
    } types[] = {
        {"bool", 1},   {"byte", 1},           {"char", 1},         {"signed char", 1},
        {"short", 2},  {"short int", 2},      {"half", 2},         {"unsigned char", 1},
        {"int", 4},    {"float", 4},          {"long", 8},         {"long int", 8},
        {"double", 8}, {"ComplexDouble", 16}, {"ComplexFloat", 8}, {"ComplexHalf", 4},
    };
    type = text_without(type, "c10::");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcasecmp(type, types[i].name) == 0)
            return types[i].size;
    }
    /* The others have their bits in their names: BFloat16, Float8_e4m3fn, FP32, INT128. */
    long bits = strtol(type + strcspn(type, "0123456789"), NULL, 10);
    return bits > 0 && bits <= 128 && bits % 8 == 0 ? bits / 8 : NO_NUMBER;
}

int64_t data_type_bytes(const char *type, int64_t count)
{
    int64_t size = type ? element_size(type) : NO_NUMBER, bytes;
    if (size == NO_NUMBER || count < 0 || __builtin_mul_overflow(size, count, &bytes))
        return NO_NUMBER;
    return bytes;
}
