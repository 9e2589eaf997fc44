-- Kernels, copies, fills and collectives. Other tasks mostly wait, which the graph's edges do.
SELECT lane.source_id, span.ts, span.dur, span.id, span.lane_id, work.device_id, work.stream,
       work.form, work.kind, span.name_id, work.launch_id, work.operator_id, work.step,
       (SELECT meeting FROM collective_meeting WHERE span_id = span.id)
FROM device_work work
CROSS JOIN span ON span.id = work.span_id
CROSS JOIN lane ON lane.id = span.lane_id
WHERE work.form IN (0, 1, 2)
   OR (work.form = 4 AND NOT EXISTS (SELECT * FROM host_collective WHERE span_id = span.id))
ORDER BY work.span_id;
