SELECT id, mapping_id, symbol_set_id, coalesce(deobfuscated_name_id, name_id) AS name_id,
       coalesce(function_start, rel_pc)
FROM main.frame ORDER BY id;
