-- The limit keeps SQLite from dropping the order, or calling the function before it sorts.
SELECT 1 FROM (SELECT lane_id, ts, value FROM reading ORDER BY lane_id, ts, id LIMIT -1)
WHERE visit_row(?1, lane_id, ts, value);
