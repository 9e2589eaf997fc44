-- A source's first bucket starts when it does, so that times tell short recordings apart.
, owner AS (
    SELECT os_thread.id, source_clock.id AS source, epoch_ns, start_ns,
           os_process.name AS process, os_thread.name AS thread
    FROM os_thread
    LEFT JOIN os_process ON os_process.id = process_id
    JOIN source_clock ON source_clock.id = coalesce(source_id, 0)
    LIMIT -1 -- which has it worked out once, and not for each sample
),
summed AS (
    SELECT source, process, thread, stage_id, label_set_id, stack_id(callsite_id) AS stack_id,
           coalesce(max((ts + epoch_ns) / :bucket * :bucket, start_ns), start_ns) AS time_ns,
           sum(weight) AS weight, count(*) AS samples,
           total(variance_share(callsite_id, weight)) AS variance
    FROM sample CROSS JOIN owner ON owner.id = thread_id
    WHERE metric_id = :metric
    GROUP BY 1, 2, 3, 4, 5, 6, 7
)
SELECT source, time_ns, metric.name AS metric, unit, period_ns, process, thread, path AS stage,
       CASE WHEN label_set_id NOT NULL THEN (
           SELECT json_group_object(string.value, CAST(label.value AS TEXT))
           FROM label JOIN string ON string.id = key_id WHERE set_id = label_set_id
       ) END AS "labels:json",
       stack_id, weight, CASE unit WHEN 'samples' THEN weight ELSE samples END AS samples, variance
FROM summed
CROSS JOIN metric ON metric.id = :metric
LEFT JOIN stage_path ON stage_path.id = stage_id;
