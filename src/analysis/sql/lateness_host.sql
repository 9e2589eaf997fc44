-- The own time of the calls on the host of the device ?1, in the columns of lateness_work.sql, but
-- with the time of each call in place of its step. A span that is the step itself names nothing.
WITH call AS (
    SELECT ts, dur, name_id, parent_id
    FROM span CROSS JOIN host_call ON host_call.span_id = span.id
    WHERE lane_id IN (SELECT id FROM lane
                      WHERE source_id = (SELECT source_id FROM device WHERE id = ?1))
      AND dur > 0
),
piece AS (
    SELECT ts, dur, name_id FROM call
    UNION ALL
    SELECT call.ts, -call.dur, parent.name_id
    FROM call JOIN span parent ON parent.id = call.parent_id
)
SELECT 2, piece.ts, string.value, piece.dur, 1
FROM piece JOIN string ON string.id = piece.name_id
WHERE string.value NOT GLOB 'ProfilerStep#*';
