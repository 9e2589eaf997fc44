/* The layer that an ICD loader finds through OPENCL_LAYERS. Each call is timed here, and then goes
 * through queues.c, which hides that profiling is on, to what lies below. */
#include "probes/opencl/commands.h"
#include "probes/opencl/functions.h"
#include "probes/opencl/memory.h"

#include <dlfcn.h>
#include <string.h>

#define ALL_KINDS (WIRE_KERNELS | WIRE_COPIES | WIRE_ALLOCATIONS | WIRE_RUNTIME_CALLS)
#define PARAMETERS                                                                                 \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k,        \
        word l, word m, word n

typedef word any_function(PARAMETERS);

cl_icd_dispatch next;
static cl_icd_dispatch as_program_sees, own;

static any_function *entry_of(const cl_icd_dispatch *dispatch, const struct function *function)
{
    any_function *entry;
    memcpy(&entry, (const char *)dispatch + function->offset, sizeof entry);
    return entry;
}

static inline word pass_on(const struct function *function, const word *w)
{
    return entry_of(&as_program_sees, function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7],
                                                w[8], w[9], w[10], w[11], w[12], w[13]);
}

word call_pass_on(struct call *call)
{
    call->span.began = plugin_now();
    word result = pass_on(call->function, call->arguments);
    call->span.ended = plugin_now();
    return result;
}

static word intercept(struct function *function, word *arguments)
{
    bool wants_call = plugin_wants(WIRE_RUNTIME_CALLS);
    if (!wants_call && !(function->handle && plugin_wants(ALL_KINDS)))
        return pass_on(function, arguments);
    struct call call = {function, arguments, {.has_stack = function->handle != NULL}};
    word result = function->handle ? function->handle(&call) : call_pass_on(&call);
    if (wants_call) {
        call.span.name = plugin_kept_text(&function->name_id, function->name);
        plugin_call(&call.span, NULL);
    }
    return result;
}

#define DEFINE_HOOK(api, ...)                                                                      \
    static struct function about_##api = {#api, offsetof(cl_icd_dispatch, api), __VA_ARGS__};      \
    static word hook_##api(PARAMETERS)                                                             \
    {                                                                                              \
        return intercept(&about_##api,                                                             \
                         (word[MOST_ARGUMENTS]){a, b, c, d, e, f, g, h, i, j, k, l, m, n});        \
    }
OPENCL_FUNCTIONS(DEFINE_HOOK)

static void install(const struct function *function, any_function *hook)
{
    if (entry_of(&next, function))
        memcpy((char *)&own + function->offset, &hook, sizeof hook);
}

static void install_hooks(void)
{
    as_program_sees = next;
    if (plugin_may_want(WIRE_KERNELS | WIRE_COPIES)) {
        queues_install(&as_program_sees);
        commands_start();
    }
#define INSTALL(function, ...) install(&about_##function, hook_##function);
    OPENCL_FUNCTIONS(INSTALL)
}

/* Tasks end, and memory is freed, after a program has closed the loader. And one that is opened
 * again would be a second loader. */
static void keep_loaded(const void *code)
{
    Dl_info library;
    if (dladdr(code, &library) && !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
        dlerror();
}

PLUGIN_EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                    void *param_value, size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char name[] = "tare";
    if (param_name == CL_LAYER_API_VERSION)
        return answer_query(&version, sizeof version, param_value_size, param_value,
                            param_value_size_ret);
#ifdef CL_LAYER_NAME
    if (param_name == CL_LAYER_NAME)
        return answer_query(name, sizeof name, param_value_size, param_value, param_value_size_ret);
#endif
    (void)name;
    return CL_INVALID_VALUE;
}

PLUGIN_EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                 cl_uint *num_entries_ret,
                                 const cl_icd_dispatch **layer_dispatch_ret)
{
    static atomic_bool is_in_use;
    const cl_uint known = sizeof next / sizeof(void *);
    const cl_uint of_version_1_2 =
        offsetof(cl_icd_dispatch, clCreateFromGLTexture) / sizeof(void *);
    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret)
        return CL_INVALID_VALUE;
    bool is_recorded = plugin_open("opencl");
    if (atomic_exchange(&is_in_use, true)) {
        plugin_note("The program has several OpenCL loaders; only the first was recorded.");
        return CL_INVALID_OPERATION;
    }
    *num_entries_ret = num_entries < known ? num_entries : known;
    *layer_dispatch_ret = &own;
    memcpy(&next, target_dispatch, *num_entries_ret * sizeof(void *));
    own = next;
    if (num_entries < of_version_1_2) {
        plugin_note("OpenCL was not recorded: its loader is older than version 1.2.");
    } else if (is_recorded && plugin_subscribes(ALL_KINDS)) {
        keep_loaded(__builtin_return_address(0));
        install_hooks();
    }
    return CL_SUCCESS;
}
