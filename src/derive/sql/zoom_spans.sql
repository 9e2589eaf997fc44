SELECT 1 FROM span WHERE visit_row(?1, id, lane_id, ts, dur, name_id, depth, category_id);
