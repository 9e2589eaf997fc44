#include "agent/places.h"

#include "agent/hash.h"

#include <string.h>

enum {
    /* The entry code of a process often has no rule, or (in the loader) spans two functions. */
    ENTRY_CODE_BYTES = 128,
    LONGEST_ENTRY_WORDS = 1 + sizeof(struct unwind_rule) / sizeof(uint64_t),
};

static const struct unwind_rule outermost = {.flags = UNWIND_OUTERMOST};

static void forget_rules(struct places *places)
{
    if (places->used_words)
        memset(places->slots, 0, sizeof places->slots);
    places->used_words = 0;
}

void places_forget(struct places *places)
{
    places->module_count = 0;
    forget_rules(places);
}

static struct known_module *recall_module(struct places *places, uint64_t address)
{
    for (size_t i = 0, at = places->last_module; i < places->module_count; i++, at++) {
        at = at < places->module_count ? at : 0;
        struct known_module *known = &places->modules[at];
        if (address >= known->module.object.header && address < known->module.end) {
            places->last_module = at;
            return known;
        }
    }
    return NULL;
}

static const struct module *learn_module(struct places *places, uint64_t address)
{
    if (places->module_count == PLACES_MODULES)
        places_forget(places);
    struct known_module *known = &places->modules[places->module_count];
    if (!module_read(&known->module, &places->probe, address, &places->paths))
        return NULL;
    if (!module_announce(&known->module, &places->probe, &places->paths)) {
        places->lost_mapping = true;
        return NULL;
    }
    known->checked_in_walk = places->walk;
    places->module_count++;
    return &known->module;
}

/* libc closes libraries of its own without dlclose, so each walk checks the modules it meets. */
static const struct module *find_module(struct places *places, uint64_t address)
{
    struct known_module *known = recall_module(places, address);
    if (!known)
        return learn_module(places, address);
    if (known->checked_in_walk != places->walk &&
        !module_is_current(&known->module, &places->probe, address, &places->paths)) {
        places_forget(places);
        return learn_module(places, address);
    }
    known->checked_in_walk = places->walk;
    return &known->module;
}

/* Two addresses of one stack that shared a single slot would be compiled again at every walk. */
static uint16_t *slots_of(struct places *places, uint64_t address)
{
    return &places->slots[2 * hash_slot(address, PLACES_SLOTS / 2)];
}

static const struct unwind_rule *recall_rule(struct places *places, uint64_t address)
{
    const uint16_t *slots = slots_of(places, address);
    for (size_t i = 0; i < 2; i++) {
        if (slots[i] && places->rules[slots[i] - 1] == address)
            return (const struct unwind_rule *)&places->rules[slots[i]];
    }
    return NULL;
}

static const struct unwind_rule *compile_rule(struct places *places, const struct module *module,
                                              uint64_t address)
{
    if (places->used_words + LONGEST_ENTRY_WORDS > PLACES_RULE_WORDS)
        forget_rules(places);
    size_t start = places->used_words;
    struct unwind_rule *rule = (struct unwind_rule *)&places->rules[start + 1];
    uint64_t own_address = address - module->object.bias;
    if (!module->table.header.bytes ||
        cfi_compile(&module->table, own_address, &places->scratch, rule) != CFI_FOUND)
        return module->entry && own_address - module->entry < ENTRY_CODE_BYTES ? &outermost : NULL;
    if (module->entry && rule->function_start == module->entry)
        *rule = outermost;
    places->rules[start] = address;
    places->used_words += 1 + unwind_rule_size(rule) / sizeof(uint64_t);
    uint16_t *slots = slots_of(places, address);
    slots[1] = slots[0];
    slots[0] = (uint16_t)(start + 1);
    return rule;
}

static bool find_place(void *context, uint64_t address, struct unwind_place *place)
{
    struct places *places = context;
    *place = (struct unwind_place){0};
    if (places->lost_mapping)
        return false;
    const struct module *module = find_module(places, address);
    if (!module)
        return probe_readable(&places->probe, address, 1); /* made at run time, if it is code */
    place->rule = recall_rule(places, address);
    if (place->rule)
        return true;
    if (!module_has_code_at(module, address))
        return false;
    place->rule = compile_rule(places, module, address);
    return true;
}

const struct module *places_module(struct places *places, uint64_t address)
{
    const struct known_module *known = recall_module(places, address);
    return known ? &known->module : NULL;
}

/* A walk that goes astray reads whatever it finds, whoever may be writing it. */
__attribute__((no_sanitize_thread)) static bool read_word(void *context, uint64_t address,
                                                          uint64_t *word)
{
    struct places *places = context;
    if (!probe_readable(&places->probe, address, sizeof *word))
        return false;
    __builtin_memcpy(word, (const void *)address, sizeof *word);
    return true;
}

struct unwind_target places_begin_walk(struct places *places)
{
    uint32_t generation = loader_generation();
    if (places->loader_generation != generation)
        places_forget(places);
    places->loader_generation = generation;
    places->walk++;
    places->lost_mapping = false;
    places->probe = (struct probe){0};
    return (struct unwind_target){
        .find_place = find_place, .read_word = read_word, .context = places};
}
