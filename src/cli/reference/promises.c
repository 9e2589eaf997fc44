#include "cli/commands.h"
#include "cli/help/conventions.h"
#include "cli/reference/documents.h"
#include "server/routes.h"

static void put_option(FILE *out, const char *command, const struct option_spec *spec)
{
    /* The names of values are for people, so only their number is promised. */
    fprintf(out, "option %s --%s", command, spec->name);
    for (int i = 0; spec->value && !spec->value_is_optional && i <= spec->more_values; i++)
        fputs(" VALUE", out);
    fputc('\n', out);
    if (spec->value_is_optional)
        fprintf(out, "option %s --%s=VALUE\n", command, spec->name);
    if (spec->letter)
        fprintf(out, "option %s --%s is -%c\n", command, spec->name, spec->letter);
    if (spec->repeats)
        fprintf(out, "option %s --%s repeats\n", command, spec->name);
    struct choice choice;
    for (unsigned i = 0; option_choice_at(spec, i, &choice); i++)
        fprintf(out, "option %s --%s takes %s\n", command, spec->name, choice.name);
}

static void put_choices(FILE *out, const char *command, choice_list *choices)
{
    struct choice choice;
    for (unsigned i = 0; choices && choices(i, &choice); i++) {
        fprintf(out, "choice %s %s\n", command, choice.name);
        for (const char *const *option = choice.options; option && *option; option++)
            fprintf(out, "choice %s %s --%s\n", command, choice.name, *option);
        for (const char *const *key = choice.keys; key && *key; key++)
            fprintf(out, "choice %s %s --by %s\n", command, choice.name, *key);
    }
}

static void put_route(FILE *out, const struct route *route)
{
    fprintf(out, "route /api/%s\n", route->path);
    for (size_t i = 0; i < COUNT_OF(route->parameters) && route->parameters[i]; i++)
        fprintf(out, "route /api/%s?%s\n", route->path, route->parameters[i]);
    if (route->takes_options)
        fprintf(out, "route /api/%s takes the options of reports\n", route->path);
}

void promises_write(FILE *out)
{
    const struct command *command;
    for (unsigned i = 0; (command = command_at(i)); i++) {
        fprintf(out, "command %s\n", command->name);
        const struct option_spec *spec;
        for (unsigned j = 0; (spec = command_option(command, j)); j++)
            put_option(out, command->name, spec);
        put_choices(out, command->name, command->choices);
    }
    for (const struct route *const *route = routes; *route; route++)
        put_route(out, *route);
    for (const struct term *variable = environment_variables; variable->name; variable++)
        fprintf(out, "variable %s\n", variable->name);
}
