-- Format version 1: stages. These are the totals of a program's own stages and counters, and
-- docs/stages.md defines each figure. A recorder replaces its rows as it goes on.
--   name: as the program gave it
--   position: its place in the report of its source, from 0
--   depth: how many stages lie around it
--   path: the names from the outermost stage on, as 'a/b/c'
--   total, total_ns: the sum over all workers
--   avg, avg_ns: the mean of the totals per worker
--   max, max_ns, min, min_ns: the greatest and the least of the totals per worker
--   self_avg, self_avg_ns: the mean per worker, without the stages inside it
--   mean, mean_ns, median, median_ns, p99, p99_ns: of the single values, or of the calls that ended
--   longest_ns: of the calls that ended

-- What a source's stage report is about.
CREATE TABLE stage_run (
    source_id INTEGER PRIMARY KEY REFERENCES source,
    subject TEXT NOT NULL,                      -- whose totals they are, for people
    processes INTEGER NOT NULL,                 -- how many it sums
    elapsed_ns INTEGER NOT NULL,                -- from the start of the first to the end of the last
    tick_ns REAL,                               -- of the cycle counter; NULL for CLOCK_MONOTONIC
    calls INTEGER NOT NULL,                     -- that were timed
    call_cost_ns REAL,                          -- of timing one call; NULL if it was not measured
    cost_ns REAL,                               -- of timing all calls
    most_cost_ns REAL                           -- of timing those of the most timed worker
);

-- A row of the stage report. What does not apply to its kind is NULL.
--   kind: 'stage', 'other', 'derived', 'ratio', 'counter', 'progress', 'gauge', 'histogram' or
--     'latency'
--   count: how many single values there were, or calls that ended
--   least, greatest: the extremes of the single values, or of the calls that ended
CREATE TABLE stage_total (
    source_id INTEGER NOT NULL REFERENCES source,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    stage_id INTEGER REFERENCES stage,          -- of 'other': the stage that it is the rest of
    depth INTEGER,
    unit TEXT,                                  -- 'ns', '1/ns', or NULL for a number
    threads INTEGER,                            -- workers
    calls INTEGER,                              -- also additions, values, and pairs begun
    total NUMERIC,
    avg REAL,
    max REAL,
    min REAL,
    self_avg REAL,
    share REAL,                                 -- 1 is all
    value REAL,                                 -- of a ratio, or the last of a gauge
    expression TEXT,                            -- of TARE_DERIVE
    count INTEGER,
    mean REAL,
    least REAL,
    median REAL,
    p99 REAL,
    greatest REAL,
    PRIMARY KEY (source_id, position)
) WITHOUT ROWID;

-- The total of each worker that took part in a stage or counter with 2 to 256 of them.
CREATE TABLE stage_worker (
    source_id INTEGER NOT NULL REFERENCES source,
    position INTEGER NOT NULL,                  -- of its row in stage_total
    worker INTEGER NOT NULL,                    -- the same number in all rows of the source
    total REAL NOT NULL                         -- this worker's
);

-- How many values of a histogram were from `low` to `high`, both included.
--   low, high: the ends of the range
CREATE TABLE stage_bucket (
    source_id INTEGER NOT NULL REFERENCES source,
    position INTEGER NOT NULL,                  -- of its row in stage_total
    low NUMERIC NOT NULL,
    high NUMERIC NOT NULL,
    count INTEGER NOT NULL                      -- how many
);

-- Sentences that go with the report, such as the program's mistakes.
CREATE TABLE stage_note (
    source_id INTEGER NOT NULL REFERENCES source,
    position INTEGER NOT NULL,                  -- its place among the notes
    text TEXT NOT NULL                          -- the sentence
);

-- The whole name of each `stage`.
--   id: the id of the `stage`
CREATE VIEW stage_path AS
WITH RECURSIVE walk (id, path) AS (
    SELECT stage.id, value FROM stage JOIN string ON string.id = name_id WHERE parent_id IS NULL
    UNION ALL
    SELECT stage.id, path || '/' || value
    FROM walk JOIN stage ON parent_id = walk.id JOIN string ON string.id = name_id
)
SELECT id, path FROM walk;

-- The figures of each stage.
--   imbalance: `max_ns` over `avg_ns`
CREATE VIEW stage_summary AS
SELECT path, threads, calls,
       CAST(round(avg) AS INTEGER) AS avg_ns,
       CAST(round(max) AS INTEGER) AS max_ns,
       CAST(round(min) AS INTEGER) AS min_ns,
       CAST(round(self_avg) AS INTEGER) AS self_avg_ns,
       CAST(round(total) AS INTEGER) AS total_ns,
       max / nullif(avg, 0) AS imbalance,
       share,
       CAST(round(median) AS INTEGER) AS median_ns,
       CAST(round(p99) AS INTEGER) AS p99_ns,
       CAST(round(greatest) AS INTEGER) AS longest_ns,
       name, depth, stage_id, source_id
FROM stage_total JOIN stage_path ON stage_path.id = stage_id
WHERE kind = 'stage'
ORDER BY source_id, position;

-- Each counter and progress point.
--   kind: 'counter' or 'progress'
--   per_second: `total` over the elapsed time
CREATE VIEW stage_counter AS
SELECT name, kind, total, total * 1e9 / nullif(elapsed_ns, 0) AS per_second, threads, avg, max, min,
       source_id
FROM stage_total JOIN stage_run USING (source_id)
WHERE kind IN ('counter', 'progress');

-- Each gauge.
--   last, min, max: of its values
CREATE VIEW stage_gauge AS
SELECT name, count, value AS last, mean, least AS min, greatest AS max, source_id
FROM stage_total
WHERE kind = 'gauge';

-- Each histogram. Its ranges are in `stage_bucket`.
--   min, max: of its values
CREATE VIEW stage_histogram AS
SELECT name, count, mean, least AS min, median, p99, greatest AS max, position, source_id
FROM stage_total
WHERE kind = 'histogram';

-- Each name of latency pairs.
--   begun, ended: how many requests
CREATE VIEW stage_latency AS
SELECT name, calls AS begun, count AS ended,
       CAST(round(mean) AS INTEGER) AS mean_ns,
       CAST(round(median) AS INTEGER) AS median_ns,
       CAST(round(p99) AS INTEGER) AS p99_ns,
       CAST(round(greatest) AS INTEGER) AS longest_ns,
       source_id
FROM stage_total
WHERE kind = 'latency';

-- Each row of TARE_DERIVE.
--   kind: 'derived' for a sum or a difference, or 'ratio'
--   value: the ratio, or else the mean over workers
CREATE VIEW stage_derived AS
SELECT name, kind, expression, unit, CASE kind WHEN 'ratio' THEN value ELSE avg END AS value,
       threads, max, min, total, source_id
FROM stage_total
WHERE kind IN ('derived', 'ratio');
