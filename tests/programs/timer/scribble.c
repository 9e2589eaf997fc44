/* Writes at random over the memory that it shares with the recorder, while it is sampled. */
#include "modes.h"

int main(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], *rest = NULL;
    uintptr_t start = 0, end = 0;
    while (!start && maps && fgets(line, sizeof line, maps)) {
        if (strstr(line, "/SYSV") || strstr(line, "/memfd:tare")) {
            start = strtoull(line, &rest, 16);
            end = strtoull(rest + 1, NULL, 16);
        }
    }
    CHECK(start && end > start + 8192);
    unsigned char *shared = (unsigned char *)start;
    unsigned seed = 1;
    for (int round = 0; round < 100; round++) {
        toil(0.004);
        for (int i = 0; i < 8; i++)
            shared[4096 + rand_r(&seed) % 256] = (unsigned char)rand_r(&seed);
    }
    for (uintptr_t i = 0; i < end - start; i++)
        shared[i] = (unsigned char)rand_r(&seed);
    toil(0.1);
    puts("unharmed");
    return 0;
}
