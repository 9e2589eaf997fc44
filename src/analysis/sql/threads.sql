SELECT t.id, t.process_id, t.tid, t.name, coalesce(s.clock_offset_ns, 0)
FROM os_thread t
LEFT JOIN os_process p ON p.id = t.process_id
LEFT JOIN source s ON s.id = p.source_id
ORDER BY t.id;
