/* One value of a row that is to be written. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These become NULL. */
#define NO_ID UINT32_MAX
#define NO_NUMBER INT64_MIN

static inline int64_t number_or(int64_t number, int64_t otherwise)
{
    return number == NO_NUMBER ? otherwise : number;
}

/* It stops at the ends of the range. */
static inline int64_t saturated_sum(int64_t a, int64_t b)
{
    int64_t sum;
    return !__builtin_add_overflow(a, b, &sum) ? sum : a < 0 ? INT64_MIN : INT64_MAX;
}

/* What a label's value stands for, where its type does not say. See the view `args`. */
enum value_flavor { FLAVOR_PLAIN, FLAVOR_BOOL, FLAVOR_UNSIGNED, FLAVOR_POINTER, FLAVOR_JSON };

/* Text if there is any, else the real if it is one, else the number. */
struct value {
    const char *text;
    union {
        int64_t number;
        double real; /* NaN is NULL */
    };
    bool is_real;
    uint8_t flavor; /* enum value_flavor */
};

static inline struct value number_value(int64_t number)
{
    return (struct value){.number = number};
}

static inline struct value real_value(double real)
{
    return (struct value){.real = real, .is_real = true};
}

static inline struct value text_value(const char *text)
{
    return (struct value){.text = text, .number = NO_NUMBER};
}

static inline struct value id_value(uint32_t id)
{
    return number_value(id == NO_ID ? NO_NUMBER : id);
}

/* An array of values, and their count, as two arguments. */
#define VALUES(...)                                                                                \
    (const struct value[]){__VA_ARGS__},                                                           \
        sizeof((const struct value[]){__VA_ARGS__}) / sizeof(struct value)
