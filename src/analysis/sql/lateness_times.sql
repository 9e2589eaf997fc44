-- The steps of each source, or else the time from its first work to its last.
SELECT source_id, number, dur FROM job_step WHERE dur >= 0
UNION ALL
SELECT source_id, NULL, max(end_ts) - min(start_ts)
FROM device_total JOIN device ON device.id = device_id
WHERE source_id NOT IN (SELECT source_id FROM job_step WHERE dur >= 0)
GROUP BY source_id
UNION ALL
SELECT source_id, NULL, max(ts + dur) - min(ts)
FROM host_collective
CROSS JOIN span ON span.id = span_id
CROSS JOIN lane ON lane.id = lane_id
WHERE source_id NOT IN (SELECT source_id FROM job_step WHERE dur >= 0)
  AND source_id NOT IN (SELECT source_id FROM device_total JOIN device ON device.id = device_id)
GROUP BY source_id;
