#include "codec/json_writer.h"

#include "base/text_stream.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <math.h>

void json_write_string(FILE *out, const char *text, size_t size)
{
    fputc_unlocked('"', out);
    for (size_t length; size > 0; text += length, size -= length) {
        if (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\') {
            fputc_unlocked(*text, out);
            length = 1;
            continue;
        }
        uint32_t code;
        length = utf8_decode(text, size, &code);
        if (code == UTF8_INVALID)
            fputs(UTF8_REPLACEMENT, out);
        else if (code == '"' || code == '\\')
            fprintf(out, "\\%c", (char)code);
        else if (code == '\n' || code == '\t')
            fputs(code == '\n' ? "\\n" : "\\t", out);
        else if (unicode_is_control(code))
            fprintf(out, "\\u%04x", code);
        else
            fwrite_unlocked(text, 1, length, out);
    }
    fputc_unlocked('"', out);
}

static void start_value(struct json_writer *writer, const char *key)
{
    if (writer->depth > 0 && writer->needs_comma)
        fputc_unlocked(',', writer->out);
    if (writer->depth > 0 && writer->depth <= writer->lined_depth)
        fprintf(writer->out, "\n%*s", writer->depth, "");
    if (key) {
        json_write_string(writer->out, key, strlen(key));
        fputc_unlocked(':', writer->out);
    }
    writer->needs_comma = true;
}

static void begin(struct json_writer *writer, const char *key, char bracket)
{
    start_value(writer, key);
    fputc_unlocked(bracket, writer->out);
    writer->depth++;
    writer->needs_comma = false;
}

static void end(struct json_writer *writer, char bracket)
{
    if (writer->depth-- <= writer->lined_depth && writer->needs_comma)
        fprintf(writer->out, "\n%*s", writer->depth, "");
    fputc_unlocked(bracket, writer->out);
    writer->needs_comma = true;
}

void json_begin_object(struct json_writer *writer, const char *key)
{
    begin(writer, key, '{');
}

void json_end_object(struct json_writer *writer)
{
    end(writer, '}');
}

void json_begin_array(struct json_writer *writer, const char *key)
{
    begin(writer, key, '[');
}

void json_end_array(struct json_writer *writer)
{
    end(writer, ']');
}

void json_put_string(struct json_writer *writer, const char *key, const char *text)
{
    start_value(writer, key);
    json_write_string(writer->out, text, strlen(text));
}

void json_put_integer(struct json_writer *writer, const char *key, int64_t value)
{
    start_value(writer, key);
    fprintf(writer->out, "%" PRId64, value);
}

void json_put_unsigned(struct json_writer *writer, const char *key, uint64_t value)
{
    start_value(writer, key);
    fprintf(writer->out, "%" PRIu64, value);
}

void json_put_real(struct json_writer *writer, const char *key, double value)
{
    char text[32] = "null";
    for (int digits = 15; isfinite(value) && digits <= 17; digits++) {
        int length = snprintf(text, sizeof text, "%.*g", digits, value);
        if (!strpbrk(text, ".e"))
            snprintf(text + length, sizeof text - (size_t)length, ".0");
        if (strtod(text, NULL) == value)
            break;
    }
    json_put_raw(writer, key, text);
}

void json_put_raw(struct json_writer *writer, const char *key, const char *json)
{
    start_value(writer, key);
    fputs(json, writer->out);
}

static bool is_strict(const char *literal)
{
    const char *digits = literal + (*literal == '-');
    return *digits != 'N' && *digits != 'I' &&
           !(digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9');
}

static void copy_value(struct json_reader *reader, struct json_writer *writer, const char *key)
{
    enum json_type type = json_peek(reader);
    if (type == JSON_OBJECT && json_enter_object(reader)) {
        json_begin_object(writer, key);
        while (json_next_key(reader))
            copy_value(reader, writer, json_key(reader));
        json_end_object(writer);
    } else if (type == JSON_ARRAY && json_enter_array(reader)) {
        json_begin_array(writer, key);
        while (json_next_item(reader))
            copy_value(reader, writer, NULL);
        json_end_array(writer);
    } else {
        const char *text = json_scalar(reader);
        if (text && type == JSON_LITERAL && is_strict(text))
            json_put_raw(writer, key, text);
        else if (text)
            json_put_string(writer, key, text);
    }
}

char *json_capture(struct json_reader *reader)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = text_stream_open(&text, &size);
    copy_value(reader, &(struct json_writer){.out = out}, NULL);
    fclose(out);
    return json_is_whole(reader) && size > 0 ? TAKE(text) : NULL;
}

char *json_capture_text(const char *text)
{
    struct input input = input_of_text("", text, strlen(text));
    AUTO(json_reader_free) struct json_reader reader = {.input = &input};
    return json_next_document(&reader) ? json_capture(&reader) : NULL;
}
