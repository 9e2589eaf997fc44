-- The views that this profile has data for.
SELECT 'heap' WHERE EXISTS (SELECT * FROM heap_change)
UNION ALL
SELECT 'memory' WHERE EXISTS (SELECT * FROM memory_snapshot)
UNION ALL
SELECT 'stages' WHERE EXISTS (SELECT * FROM stage_total)
UNION ALL
SELECT 'waits' WHERE EXISTS (SELECT * FROM lane WHERE kind = 'state')
UNION ALL
SELECT 'calls' WHERE EXISTS (SELECT * FROM call_total)
UNION ALL
SELECT 'locks' WHERE EXISTS (SELECT * FROM call_total WHERE kind = 'lock' AND target_id NOT NULL)
UNION ALL
SELECT 'retained' WHERE EXISTS (SELECT * FROM graph)
UNION ALL
SELECT 'devices' WHERE EXISTS (SELECT * FROM device_total)
UNION ALL
SELECT 'vulkan' WHERE EXISTS (SELECT * FROM vulkan_memory_event)
UNION ALL
SELECT 'communication' WHERE EXISTS (SELECT * FROM collective)
UNION ALL
SELECT 'ranks' WHERE EXISTS (SELECT * FROM collective) AND (SELECT count(*) FROM source) > 1
UNION ALL
SELECT 'openmp' WHERE EXISTS (SELECT * FROM stats WHERE name = 'regions' AND value > 0)
UNION ALL
SELECT 'causal' WHERE EXISTS (SELECT * FROM causal_experiment)
UNION ALL
SELECT 'counters' WHERE EXISTS (SELECT * FROM usage_lane);
