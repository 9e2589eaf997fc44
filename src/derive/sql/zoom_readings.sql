SELECT 1 FROM reading WHERE visit_row(?1, lane_id, ts, value) ORDER BY id;
