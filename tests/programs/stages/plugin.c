/* A library with its own copy of the runtime. */
#include <tare.h>

void plugin_work(void);

void plugin_work(void)
{
    TARE_WORKER(0);
    TARE_STAGE("plugin");
    TARE_COUNT("count", 1);
    TARE_GAUGE("gauge", 1);
    TARE_HISTOGRAM("histogram", 1);
    TARE_PROGRESS("progress");
    TARE_LATENCY_BEGIN("latency", 1);
    TARE_LATENCY_END("latency", 1);
    TARE_DERIVE("twice", "2 * count");
}
