-- total() cannot overflow, as sum() can.
SELECT id, name, unit, period_ns, counted_total,
       (SELECT total(weight) FROM thread_total WHERE metric_id = metric.id),
       (SELECT total(samples) FROM thread_total WHERE metric_id = metric.id)
FROM metric ORDER BY id;
