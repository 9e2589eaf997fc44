/* Notes on what kept the experiments from being as good as they could be, and on what to do. */
#pragma once

#include "causal/lab.h"

/* No progress point has been reached for a while. */
void advice_on_waiting(struct lab *lab);
/* With the share of the program's CPU time that they took. */
void advice_on_breakpoints(struct lab *lab, double share);
void advice_at_the_end(struct lab *lab);
