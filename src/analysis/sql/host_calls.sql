SELECT span.lane_id, span.ts, span.dur, span.name_id, span.id, call.role
FROM host_call call CROSS JOIN span ON span.id = call.span_id
ORDER BY call.span_id;
