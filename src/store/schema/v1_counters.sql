-- Format version 1: counters. What processes used and were allowed; see docs/counters.md.

-- The lanes of kind 'counter' that hold what processes used and what their cgroups allowed. Such a
-- lane is 0 before its first reading, and keeps each value until the next.
CREATE TABLE usage_lane (
    lane_id INTEGER PRIMARY KEY REFERENCES lane,
    scope TEXT NOT NULL,       -- 'process', 'program' (all processes), 'cgroup' or 'machine'
    cgroup TEXT,               -- its path
    is_sum INTEGER NOT NULL,   -- 1 if it adds up from the start of the recording; 0 for a level
    highest INTEGER NOT NULL,  -- of its readings, and so the total of a sum
    blur_ns INTEGER NOT NULL   -- each change came at most this long before its reading
);

-- Each `usage_lane`, with its lane. Its readings are in `counter`.
CREATE VIEW usage AS
SELECT lane_id AS track_id, source_id, scope, process_id AS upid, cgroup, name, unit, is_sum,
       highest, blur_ns
FROM usage_lane JOIN lane ON lane.id = lane_id;

-- The time that those lanes cover, which --delay makes shorter than the source's.
--   ended, began: the ends of that time
CREATE VIEW usage_window AS
SELECT id AS source_id, end_ts AS ended,
       coalesce((SELECT value FROM metadata WHERE source_id = id AND name = 'counters_start_ts'),
                start_ts) AS began
FROM source;
