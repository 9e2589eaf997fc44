#include "analysis/report.h"

#include <stdarg.h>

__attribute__((format(printf, 4, 0))) static void add_remark(struct report *report,
                                                             enum remark_kind kind,
                                                             const char *label, const char *format,
                                                             va_list values)
{
    AUTO_FREE char *text = NULL;
    if (vasprintf(&text, format, values) < 0)
        mem_exhausted();
    struct interner *texts = &report->texts;
    bool is_new;
    uint32_t text_id = intern_text(texts, text, &is_new),
             label_id = intern_text(texts, label, NULL);
    if (is_new || kind == REMARK_FACT)
        vector_push(&report->remarks,
                    {kind, interned_text(texts, label_id), interned_text(texts, text_id)});
}

void report_fact(struct report *report, const char *label, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_remark(report, REMARK_FACT, label, format, values);
    va_end(values);
}

void report_remark(struct report *report, enum remark_kind kind, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_remark(report, kind, "", format, values);
    va_end(values);
}

void report_free(struct report *report)
{
    table_free(&report->table);
    vector_free(&report->remarks);
    interner_free(&report->texts);
}
