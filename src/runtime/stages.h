/* Beginning and ending a stage: the hot path. */
#pragma once

#include "tare.h"

void stage_begin(tare_name_t name);
void stage_end(tare_name_t name);

/* Times many empty stages, which no report shows, and returns the ticks of one; 0 on failure. */
double stage_measure_cost(void);
