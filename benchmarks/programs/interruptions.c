/* interruptions SECONDS KIB: under that much live stack, reads the clock in a loop and prints the
 * percentage of the time that was taken from it. That shows a cost of 1% where whole runs vary
 * by 10. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Longer gaps are other tasks, or the host of a virtual machine. */
static const double shortest_gap = 1e-6, longest_gap = 500e-6;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    char stack[atoi(words[2]) * 1024 + 1];
    memset(stack, 1, sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory");
    double seconds = atof(words[1]), start = now(), taken = 0;
    for (double before = start; before < start + seconds;) {
        double gap = now() - before;
        taken += gap > shortest_gap && gap < longest_gap ? gap : 0;
        before += gap;
    }
    printf("%f\n", 100 * taken / seconds);
    return 0;
}
