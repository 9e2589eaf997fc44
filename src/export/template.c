#include "export/template.h"

#include "base/utf8.h"

#include <string.h>

/* XML has no way to write most control characters, or U+FFFE and U+FFFF. */
static void write_escaped(FILE *out, const char *text)
{
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        uint32_t code;
        length = utf8_decode(text, left, &code);
        if (code == UTF8_INVALID || unicode_is_control(code) || (code | 1) == 0xffff)
            fputs(UTF8_REPLACEMENT, out);
        else if (code < 0x80 && strchr("<>&\"'", (int)code))
            fprintf(out, "&#%u;", code);
        else
            fwrite_unlocked(text, 1, length, out);
    }
}

void template_write(FILE *out, const char *template, const struct template_field *fields)
{
    const char *open, *close;
    while ((open = strstr(template, "{{")) && (close = strstr(open, "}}"))) {
        fwrite(template, 1, (size_t)(open - template), out);
        const char *name = open + 2;
        size_t length = (size_t)(close - name);
        for (const struct template_field *field = fields; field->name; field++) {
            if (strncmp(field->name, name, length) != 0 || field->name[length])
                continue;
            if (field->write)
                field->write(out, field->context);
            else
                write_escaped(out, field->text);
        }
        template = close + 2;
    }
    fputs(template, out);
}
