-- A sample of time lasts that long, and a sum of waits is spread over its stretch.
SELECT 1 FROM sample
WHERE ts NOT NULL AND visit_row(?1,
    thread_id, metric_id, ts, weight, callsite_id,
    CASE WHEN metric_id IN (SELECT id FROM metric WHERE unit = 'ns') THEN
        coalesce((SELECT dur FROM summed_stretch s
                  WHERE s.thread_id = sample.thread_id AND s.ts = sample.ts), weight)
    END);
