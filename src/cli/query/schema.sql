SELECT sql || ';' FROM (SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master)
WHERE sql IS NOT NULL AND tbl_name LIKE ?1;
