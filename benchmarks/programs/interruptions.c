/* interruptions SECONDS KIB: under that much live stack, reads the clock in a loop. Prints the
 * percentage of the time that was taken from it, and the median interruption in microseconds. That
 * shows a cost of 1% where whole runs vary by 10. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Longer gaps are other tasks, or the host of a virtual machine. */
static const double shortest_gap = 3e-6, longest_gap = 500e-6;

enum { MOST_GAPS = 1 << 16 };

static double gaps[MOST_GAPS];

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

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
    size_t gap_count = 0;
    memset(gaps, 0, sizeof gaps);
    for (double before = now(); before < start + seconds && gap_count < MOST_GAPS;) {
        double gap = now() - before;
        if (gap > shortest_gap && gap < longest_gap)
            taken += gaps[gap_count++] = gap;
        before += gap;
    }
    qsort(gaps, gap_count, sizeof gaps[0], compare);
    printf("%f %f\n", 100 * taken / seconds, gaps[gap_count / 2] * 1e6);
    return 0;
}
