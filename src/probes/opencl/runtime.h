/* What lies below this layer: the next one, or the loader's own dispatch to the drivers. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300

#include "probes/plugin.h"

#include <CL/cl_layer.h>

extern cl_icd_dispatch next __attribute__((visibility("hidden")));

/* Each argument and result of OpenCL is an integer or a pointer, and so takes one register or one
 * slot of the stack. That lets one signature serve all functions: those with fewer arguments never
 * look at the rest. The upper half of a 32-bit one is undefined. */
typedef uintptr_t word;

enum { MOST_ARGUMENTS = 14 };

/* A call that is being recorded. */
struct call {
    struct function *function;
    word *arguments;
    struct wire_host_call span;
};

enum amount {
    AMOUNT_NONE,
    AMOUNT_SIZE,   /* the argument is the bytes */
    AMOUNT_REGION, /* it is three sizes in bytes */
    AMOUNT_PIXELS, /* it is three sizes in the pixels of the image at `image_at` */
};

/* A member whose name ends in _at is the place of an argument, or 0 if there is none such. */
struct function {
    const char *name;
    size_t offset; /* in cl_icd_dispatch */
    /* Calls call_pass_on() once, and returns what the program is to get. */
    word (*handle)(struct call *call);

    /* Of one that enqueues a task. */
    const char *task;
    enum wire_form form;
    enum amount amount;
    uint8_t event_at, blocking_at, amount_at, image_at;
    bool returns_pointer; /* and so not its status */

    _Atomic wire_text_id name_id, task_id;
};

word call_pass_on(struct call *call);
