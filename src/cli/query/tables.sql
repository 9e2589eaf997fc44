SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view')
UNION ALL SELECT name, type FROM sqlite_temp_master WHERE type IN ('table', 'view')
UNION ALL SELECT 'experimental_flamegraph', 'function'
ORDER BY name;
