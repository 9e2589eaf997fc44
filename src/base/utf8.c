#include "base/utf8.h"

#include "base/text.h"

#include <string.h>

size_t utf8_decode(const char *text, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0] < 0x80 ? bytes[0] : UTF8_INVALID;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 1;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (length > size)
        return 1;
    uint32_t value = bytes[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < smallest[length] || value > 0x10ffff || is_surrogate)
        return 1;
    *code = value;
    return length;
}

size_t utf8_encode(uint32_t code, char bytes[UTF8_LONGEST])
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        code = 0xfffd;
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(leads[length] | code);
    return length;
}

size_t utf8_mark_size(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return starts_with(text, mark) ? strlen(mark) : 0;
}

size_t utf8_fitting_size(const char *text, size_t most)
{
    size_t size = strnlen(text, most);
    while (size > 0 && ((unsigned char)text[size] & 0xc0) == 0x80)
        size--;
    return size;
}
