SELECT 1 FROM main.callsite WHERE visit_row(?1, id, parent_id, frame_id) ORDER BY id;
