-- The mappings of files for which no frame has a line yet, those with the most frames first.
SELECT m.id, m.path, coalesce(m.build_id, ''), m.file_size, m.file_mtime_ns
FROM frame f
JOIN mapping m ON m.id = f.mapping_id
LEFT JOIN symbol s ON s.id = f.symbol_set_id
WHERE m.path NOT LIKE '[%'
GROUP BY m.id
HAVING max(coalesce(s.line, 0)) = 0
ORDER BY count(*) DESC;
