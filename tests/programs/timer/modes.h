/* A test program that does one of several things, by its first argument. */
#pragma once

#include "work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            exit(99);                                                                              \
        }                                                                                          \
    } while (0)

struct mode {
    const char *name;
    void (*run)(void);
};

// clang-format off
#define MODE(function) {#function, function}
// clang-format on

#define MAIN(...)                                                                                  \
    int main(int count, char **arguments)                                                          \
    {                                                                                              \
        static const struct mode modes[] = {__VA_ARGS__};                                          \
        for (size_t i = 0; count > 1 && i < sizeof modes / sizeof modes[0]; i++) {                 \
            if (strcmp(modes[i].name, arguments[1]) == 0) {                                        \
                modes[i].run();                                                                    \
                return 0;                                                                          \
            }                                                                                      \
        }                                                                                          \
        return 98;                                                                                 \
    }
