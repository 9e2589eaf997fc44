SELECT id, mapping_id, rel_pc, function_start, function_size FROM frame ORDER BY id;
