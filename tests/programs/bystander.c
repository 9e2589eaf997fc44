/* Works for a moment, while its recorder has an accident, and says what it worked out. */
#include "tare.h"
#include "work.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 200, STATUS = 7 };

static void *volatile kept;

FRAME static long one_round(long number)
{
    TARE_STAGE("round");
    free(kept);
    kept = malloc((size_t)number + 1);
    spin(200000);
    TARE_PROGRESS("round");
    return number;
}

int main(void)
{
    long sum = 0;
    for (long number = 0; number < ROUNDS; number++)
        sum += one_round(number);
    printf("the sum is %ld\n", sum);
    return STATUS;
}
