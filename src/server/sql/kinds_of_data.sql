-- What the profile has, beside the views of analysis/sql/available_views.sql.
SELECT 'samples' WHERE EXISTS (SELECT * FROM callsite_total)
UNION ALL
SELECT 'timed-samples' WHERE (SELECT ts NOT NULL FROM sample LIMIT 1)
UNION ALL
SELECT 'spans' WHERE EXISTS (SELECT * FROM span)
UNION ALL
SELECT 'readings' WHERE EXISTS (SELECT * FROM reading)
UNION ALL
SELECT 'operators' WHERE EXISTS (SELECT * FROM host_call)
UNION ALL
SELECT 'device-memory' WHERE EXISTS (SELECT * FROM device_allocation)
UNION ALL
SELECT 'overhead' WHERE EXISTS (SELECT * FROM stats WHERE name = 'overhead_ns' AND value > 0);
