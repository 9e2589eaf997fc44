/* Counters, progress points, gauges, histograms and latency pairs. */
#pragma once

#include "tare.h"

void series_count(tare_name_t name, int64_t amount);
void series_progress(tare_name_t name);
void series_gauge(tare_name_t name, double value);
void series_histogram(tare_name_t name, int64_t value);
void series_latency_begin(tare_name_t name, uint64_t id);
void series_latency_end(tare_name_t name, uint64_t id);
