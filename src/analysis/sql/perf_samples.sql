-- The rows of perf_sample from the time ?1 to ?2, in the processes from ?3 to ?4.
SELECT s.callsite_id, s.ts, t.process_id
FROM main.sample s CROSS JOIN main.os_thread t ON t.id = s.thread_id
WHERE s.perf_sample_id IS NOT NULL AND s.ts BETWEEN ?1 AND ?2 AND t.process_id BETWEEN ?3 AND ?4;
