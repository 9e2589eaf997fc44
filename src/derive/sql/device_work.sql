-- A device belongs to one source, whose spans are numbered in order of time. One that stands for
-- a host that communicates has no tasks, and so no time that it stands idle.
SELECT work.device_id, work.form, work.kind, work.is_bookkeeping, span.ts, span.dur
FROM device_work work CROSS JOIN span ON span.id = work.span_id
WHERE work.device_id NOT IN (SELECT device_id FROM host_collective)
ORDER BY work.span_id;
