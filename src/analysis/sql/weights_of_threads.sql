SELECT weight, samples, NULL AS callsite_id, thread_id, NULL AS ts
FROM thread_total WHERE metric_id = ?1;
