-- Format version 1: the model. Every recording and import fills these tables. Ids start at 0 and
-- are dense. Times are integer nanoseconds on the clock of their source.
--   id: identifies the row
--   source_id: the `source` that it comes from
--   rank: of its source, under a job launcher
--   ts: when it happened or began
--   dur: how long it lasted
--   start_ts: when it began
--   end_ts: when it ended
--   label_set_id: its labels: a `set_id` of `label`

-- One recording or one imported file.
--   host, boot_id: the machine, and which of its boots
CREATE TABLE source (
    id INTEGER PRIMARY KEY,
    format TEXT NOT NULL,                       -- 'tare' for a recording
    host TEXT,
    boot_id TEXT,
    rank INTEGER,                               -- under a job launcher
    run INTEGER NOT NULL DEFAULT 0,             -- which repetition of the command
    label_set_id INTEGER,
    clock_offset_ns INTEGER NOT NULL DEFAULT 0, -- added to its times, aligns it with the others
    start_ts INTEGER,
    end_ts INTEGER,                             -- of what has been committed
    complete INTEGER NOT NULL DEFAULT 0         -- 0 while it is written, and if its writer died
);

-- Facts about a source: command, host, options, version, sampler, exit_status and others.
--   name, value: docs/profile.md lists those of a recording
CREATE TABLE metadata (
    source_id INTEGER NOT NULL REFERENCES source,
    name TEXT NOT NULL,
    value,
    PRIMARY KEY (source_id, name)
) WITHOUT ROWID;

-- Counts of what was lost, cut, joined or estimated, and of what measuring cost.
--   name, value: docs/profile.md lists them
CREATE TABLE stats (
    name TEXT NOT NULL,
    value INTEGER NOT NULL,
    source_id INTEGER NOT NULL REFERENCES source,
    PRIMARY KEY (source_id, name)
);

-- What the writer had to tell the reader, as a sentence: a fallback, a binary it could not read.
CREATE TABLE note (
    source_id INTEGER NOT NULL REFERENCES source,
    topic TEXT NOT NULL,                        -- a later note on a topic replaces the earlier one
    text TEXT NOT NULL,                         -- the sentence
    PRIMARY KEY (source_id, topic)
) WITHOUT ROWID;

-- Ties a source's clock to real time.
--   ts, realtime_ns: one moment on the source's clock, and in Unix nanoseconds
CREATE TABLE clock_sync (
    source_id INTEGER NOT NULL REFERENCES source,
    ts INTEGER NOT NULL,
    realtime_ns INTEGER NOT NULL
);

-- Each text once, for the tables that would repeat it.
CREATE TABLE string (
    id INTEGER PRIMARY KEY,
    value TEXT NOT NULL                         -- the text
);

-- Sets of keys and values: the labels of sources and samples, the arguments of spans.
CREATE TABLE label (
    set_id INTEGER NOT NULL,                    -- what a `label_set_id` refers to
    key_id INTEGER NOT NULL REFERENCES string,
    value,                                      -- a number or a text
    flavor INTEGER,                             -- 1 bool, 2 unsigned, 3 pointer, 4 JSON
    PRIMARY KEY (set_id, key_id)
) WITHOUT ROWID;

-- The labels of sources, as `tare record --label` gives them.
--   key, value: of the label
CREATE VIEW source_label AS
SELECT source.id AS source_id, string.value AS key, label.value
FROM source JOIN label ON set_id = label_set_id JOIN string ON string.id = key_id;

-- A process from fork to exit, named after the last program it ran. Row 0 stands for no process.
--   pid, uid: as the system had them; a pid that was used again has several rows
--   name, cmdline: of its last program
CREATE TABLE os_process (
    id INTEGER PRIMARY KEY,
    source_id INTEGER REFERENCES source,
    pid INTEGER NOT NULL,
    name TEXT,
    parent_id INTEGER REFERENCES os_process,
    uid INTEGER,
    cmdline TEXT,
    start_ts INTEGER,
    end_ts INTEGER
);

-- A thread from its start to its end. Row 0 stands for no known thread.
--   tid, name: as the system had them
CREATE TABLE os_thread (
    id INTEGER PRIMARY KEY,
    process_id INTEGER REFERENCES os_process,
    tid INTEGER NOT NULL,
    name TEXT,
    start_ts INTEGER,
    end_ts INTEGER
);

INSERT INTO os_process (id, pid) VALUES (0, 0);
INSERT INTO os_thread (id, process_id, tid) VALUES (0, 0, 0);

-- Weighted stacks --------------------------------------------------------------------------------

-- What samples measure: 'cpu', or an event such as 'page-faults'.
CREATE TABLE metric (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,                  -- as --metric takes it
    unit TEXT NOT NULL,                         -- of a weight: 'samples', 'events', 'ns', 'bytes',
                                                -- or as docs/formats.md says for an import
    period_ns INTEGER,                          -- the time that a weight of 1 stands for
    counted_total INTEGER                       -- the exact total, where a counter gave one
);

-- An executable segment of a binary. A recording has one row per segment of a file, however many
-- processes map it; start and end are from the first of them that was sampled. A path in brackets
-- is no file: [vdso], [kernel], [jit], [anon], [unknown], and [tare] for frames that tare made up.
--   start_offset: of the ELF image in the file, which is 0 but in an archive
--   start, end: addresses
--   file_size, file_mtime_ns: they identify a file with no build id
CREATE TABLE mapping (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,                         -- of the file
    build_id TEXT NOT NULL,                     -- lower-case hex, '' if it has none
    exact_offset INTEGER NOT NULL,              -- of the segment in the file
    start_offset INTEGER NOT NULL,
    start INTEGER NOT NULL,
    "end" INTEGER NOT NULL,
    load_bias INTEGER NOT NULL,                 -- ELF address minus file offset, in this segment
    file_size INTEGER,
    file_mtime_ns INTEGER
);

-- A place in the code.
CREATE TABLE frame (
    id INTEGER PRIMARY KEY,
    mapping_id INTEGER NOT NULL REFERENCES mapping,
    rel_pc INTEGER NOT NULL,                    -- ELF address; in a caller, inside the call
    name_id INTEGER REFERENCES string,          -- the symbol, not demangled
    symbol_set_id INTEGER REFERENCES symbol,
    function_start INTEGER,                     -- ELF address; known without symbols too
    function_size INTEGER,                      -- in bytes
    deobfuscated_name_id INTEGER REFERENCES string,
    demangled_name_id INTEGER REFERENCES string -- in a Perfetto trace, which has no symbol for it
);

-- The source functions at a frame: a run of rows, most deeply inlined first, whose set_id is the id
-- of the first.
CREATE TABLE symbol (
    id INTEGER PRIMARY KEY,
    set_id INTEGER NOT NULL,                    -- the id of the first row of its run
    name_id INTEGER REFERENCES string,          -- demangled, without parameters
    file_id INTEGER REFERENCES string,
    line INTEGER NOT NULL                       -- 0 if unknown
);

-- A node of the tree of all stacks. A parent's id is smaller than its child's.
CREATE TABLE callsite (
    id INTEGER PRIMARY KEY,
    parent_id INTEGER REFERENCES callsite,
    frame_id INTEGER NOT NULL REFERENCES frame,
    depth INTEGER NOT NULL                      -- 0 at a root
);

-- A node of the tree of a program's own stages.
CREATE TABLE stage (
    id INTEGER PRIMARY KEY,
    parent_id INTEGER REFERENCES stage,
    name_id INTEGER NOT NULL REFERENCES string
);

-- A stack with a weight. What is not known of it is NULL.
CREATE TABLE sample (
    id INTEGER PRIMARY KEY,
    metric_id INTEGER NOT NULL REFERENCES metric,
    callsite_id INTEGER REFERENCES callsite,    -- the leaf
    weight INTEGER NOT NULL,                    -- in its metric's unit; it may be negative
    ts INTEGER,
    thread_id INTEGER NOT NULL REFERENCES os_thread,
    cpu INTEGER,                                -- the number of the CPU
    cpu_mode INTEGER NOT NULL REFERENCES enum_cpu_mode,
    unwind_error INTEGER REFERENCES enum_unwind_error, -- NULL for a whole stack
    perf_sample_id INTEGER,                     -- its id in perf_sample, if it belongs there
    stage_id INTEGER REFERENCES stage,
    label_set_id INTEGER,
    perf_session_id INTEGER                     -- in a Perfetto trace
);

-- The labels of samples, as pprof files have them.
--   sample_id: the id of its `sample`
--   key, value: of the label
CREATE VIEW sample_label AS
SELECT sample.id AS sample_id, string.value AS key, label.value
FROM sample JOIN label ON set_id = label_set_id JOIN string ON string.id = key_id;

-- Sums of `sample`, kept as it is written, so that a report without a filter never reads it.
--   weight, samples: the sum of their weights, and their number
CREATE TABLE callsite_total (
    metric_id INTEGER NOT NULL REFERENCES metric,
    callsite_id INTEGER NOT NULL,               -- -1 for samples with no stack
    weight INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    PRIMARY KEY (metric_id, callsite_id)
) WITHOUT ROWID;

-- The same sums for each thread.
--   weight, samples: the sum of their weights, and their number
CREATE TABLE thread_total (
    metric_id INTEGER NOT NULL REFERENCES metric,
    thread_id INTEGER NOT NULL REFERENCES os_thread,
    weight INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    PRIMARY KEY (metric_id, thread_id)
) WITHOUT ROWID;

-- Where the CPU was at a sample, in Perfetto's numbering.
CREATE TABLE enum_cpu_mode (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_cpu_mode VALUES
    (0, 'unknown'), (1, 'kernel'), (2, 'user'), (3, 'hypervisor'), (4, 'guest_kernel'),
    (5, 'guest_user');

-- Why a stack is cut, in Perfetto's numbering.
CREATE TABLE enum_unwind_error (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_unwind_error VALUES
    (0, 'unknown'), (1, 'none'), (2, 'memory_invalid'), (3, 'unwind_info'), (4, 'unsupported'),
    (5, 'invalid_map'), (6, 'max_frames_exceeded'), (7, 'repeated_frame'), (8, 'invalid_elf'),
    (9, 'system_call'), (10, 'thread_timeout'), (11, 'thread_does_not_exist');

-- Time -------------------------------------------------------------------------------------------

-- An accelerator, or a host that communicates.
CREATE TABLE device (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES source,
    number INTEGER,                             -- as its runtime counts
    name TEXT,                                  -- its model
    memory_bytes INTEGER                        -- all that it has
);

-- A row of the timeline: a thread's stages, a device's stream, one counter.
--   kind: such as 'stage', 'request', 'call', 'state', 'stream' or 'counter'
CREATE TABLE lane (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES source,
    kind TEXT NOT NULL,
    name TEXT,                                  -- for people
    unit TEXT,                                  -- of a counter
    parent_id INTEGER REFERENCES lane,
    process_id INTEGER REFERENCES os_process,
    thread_id INTEGER REFERENCES os_thread,
    device_id INTEGER REFERENCES device
);

-- Something that lasted. Spans of one lane may overlap without nesting.
CREATE TABLE span (
    id INTEGER PRIMARY KEY,
    lane_id INTEGER NOT NULL REFERENCES lane,
    ts INTEGER NOT NULL,
    dur INTEGER NOT NULL,                       -- -1 if it never ended
    name_id INTEGER REFERENCES string,
    category_id INTEGER REFERENCES string,
    depth INTEGER NOT NULL,                     -- its level in the lane, from 0
    parent_id INTEGER REFERENCES span,
    callsite_id INTEGER REFERENCES callsite,
    label_set_id INTEGER
);

-- A flow: one span led to another.
CREATE TABLE span_link (
    id INTEGER PRIMARY KEY,
    from_id INTEGER NOT NULL REFERENCES span,
    to_id INTEGER NOT NULL REFERENCES span,
    kind_id INTEGER REFERENCES string
);

-- The value of a counter from a moment on.
CREATE TABLE reading (
    id INTEGER PRIMARY KEY,
    lane_id INTEGER NOT NULL REFERENCES lane,
    ts INTEGER NOT NULL,
    value NUMERIC NOT NULL                      -- in its lane's unit
);
