-- Format version 1: heaps. What was allocated and freed, by stack, from dump to dump; see
-- docs/heap.md.
--   *spread: the variance of the size's estimate, divided by the heap's interval

-- One heap of one process: 'malloc', 'mmap', or one that the program named.
CREATE TABLE heap (
    id INTEGER PRIMARY KEY,
    process_id INTEGER NOT NULL REFERENCES os_process,
    name TEXT NOT NULL,                         -- as --heap of a report takes it
    interval_bytes INTEGER                      -- between samples; 0 if exact, NULL if unknown
);

-- A moment at which a process's figures are known.
--   reason: 'interval', 'peak' (the highest so far), 'request', 'exec' (which frees all), 'exit',
--     'end' (of the recording, with the process alive) or 'import'
CREATE TABLE heap_dump (
    id INTEGER PRIMARY KEY,
    process_id INTEGER NOT NULL REFERENCES os_process,
    ts INTEGER NOT NULL,
    reason TEXT NOT NULL
);

-- What happened to the blocks of one stack and stage since the dump before. No number is negative.
-- In a sampled heap they are estimates.
--   allocated_count, allocated_size, freed_count, freed_size: blocks, and their bytes
--   short_count, short_size: those of the freed that lived under a millisecond
CREATE TABLE heap_change (
    id INTEGER PRIMARY KEY,                     -- of its first row in heap_profile_allocation
    dump_id INTEGER NOT NULL REFERENCES heap_dump,
    heap_id INTEGER NOT NULL REFERENCES heap,
    callsite_id INTEGER REFERENCES callsite,    -- where the blocks were allocated
    stage_id INTEGER REFERENCES stage,          -- and in which stage
    allocated_count INTEGER NOT NULL,
    allocated_size INTEGER NOT NULL,
    allocated_spread INTEGER NOT NULL,
    freed_count INTEGER NOT NULL,
    freed_size INTEGER NOT NULL,
    freed_spread INTEGER NOT NULL,
    short_count INTEGER NOT NULL,
    short_size INTEGER NOT NULL,
    short_spread INTEGER NOT NULL
);

-- All that a heap allocated, by size: above half of `most_bytes`, and up to it.
--   count, size: blocks, and their bytes
CREATE TABLE heap_size (
    heap_id INTEGER NOT NULL REFERENCES heap,
    most_bytes INTEGER NOT NULL,                -- the upper end of the range
    count INTEGER NOT NULL,
    size INTEGER NOT NULL,
    spread INTEGER NOT NULL,
    PRIMARY KEY (heap_id, most_bytes)
) WITHOUT ROWID;

-- Perfetto's: a change is a positive row for its allocations, then a negative one for its frees.
--   heap_name: the name of its `heap`
--   count, size: blocks, and their bytes
CREATE VIEW heap_profile_allocation AS
SELECT c.id + (is_free AND (allocated_count OR allocated_size)) AS id,
       'heap_profile_allocation' AS type, d.ts, d.process_id AS upid, h.name AS heap_name,
       c.callsite_id,
       CASE WHEN is_free THEN -freed_count ELSE allocated_count END AS count,
       CASE WHEN is_free THEN -freed_size ELSE allocated_size END AS size
FROM heap_change c
CROSS JOIN heap_dump d ON d.id = c.dump_id
CROSS JOIN heap h ON h.id = c.heap_id
CROSS JOIN (SELECT 0 AS is_free UNION ALL SELECT 1)
WHERE CASE WHEN is_free THEN freed_count OR freed_size ELSE allocated_count OR allocated_size END;
