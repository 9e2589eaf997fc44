SELECT 1 FROM device_band WHERE visit_row(?1, device_id, ts, dur, kind);
