/* The options that say what tare record is to record. tare bench --overhead takes them too. */
#pragma once

#include "cli/recording.h"

extern const struct option_spec record_source_options[];
extern const char *const python_wishes[]; /* of --python */

choice_list describe_event;

/* Free the options even after a failure. */
MUST_CHECK struct error *record_read_sources(const struct arguments *arguments,
                                             struct record_options *options);
/* From --python and --no-python. */
MUST_CHECK struct error *record_read_python(const struct arguments *arguments,
                                            enum wire_python *python);
