-- Format version 1: Perfetto's views. They show the model under the names and columns of Perfetto
-- v25.
--   type: the name of the table, as Perfetto has it
--   upid: the id of its `process`
--   utid: the id of its `thread`
--   track_id: the id of its `track`
--   arg_set_id: its rows in `args`

-- Each `os_process`.
--   id, upid: the id of its `os_process`
CREATE VIEW process AS
SELECT id, 'process' AS type, id AS upid, pid, name, start_ts, end_ts, parent_id AS parent_upid,
       uid, cmdline
FROM os_process;

-- Each `os_thread`.
--   id, utid: the id of its `os_thread`
--   tid, name: as the system had them
--   is_main_thread: 1 if its tid is its process's pid
CREATE VIEW thread AS
SELECT t.id, 'thread' AS type, t.id AS utid, t.tid, t.name, t.start_ts, t.end_ts,
       t.process_id AS upid, t.tid = p.pid AS is_main_thread
FROM os_thread t LEFT JOIN os_process p ON p.id = t.process_id;

-- Each `mapping`.
CREATE VIEW stack_profile_mapping AS
SELECT id, 'stack_profile_mapping' AS type, build_id, exact_offset, start_offset, start, "end",
       load_bias, path AS name
FROM mapping;

-- Each `frame`.
--   name: the symbol, not demangled; '' if it has none
--   deobfuscated_name: the name before obfuscation, where a trace tells it
CREATE VIEW stack_profile_frame AS
SELECT id, 'stack_profile_frame' AS type,
       coalesce((SELECT value FROM string WHERE string.id = name_id), '') AS name,
       mapping_id AS mapping, rel_pc, symbol_set_id,
       (SELECT value FROM string WHERE string.id = deobfuscated_name_id) AS deobfuscated_name
FROM frame;

-- Each `callsite`.
CREATE VIEW stack_profile_callsite AS
SELECT id, 'stack_profile_callsite' AS type, depth, parent_id, frame_id
FROM callsite;

-- Each `symbol`.
--   name: demangled, without parameters
--   source_file: its path
CREATE VIEW stack_profile_symbol AS
SELECT id, 'stack_profile_symbol' AS type, set_id AS symbol_set_id,
       (SELECT value FROM string WHERE string.id = name_id) AS name,
       (SELECT value FROM string WHERE string.id = file_id) AS source_file,
       line AS line_number
FROM symbol;

-- The samples of clocks and events, without their weights.
--   id: the `perf_sample_id` of its `sample`
--   cpu: the number of the CPU, or 0
--   cpu_mode: a name of `enum_cpu_mode`
--   unwind_error: a name of `enum_unwind_error`; NULL for a whole stack
--   perf_session_id: outside a Perfetto trace, the id of its `metric`
CREATE VIEW perf_sample AS
SELECT perf_sample_id AS id, 'perf_sample' AS type, ts, thread_id AS utid, coalesce(cpu, 0) AS cpu,
       (SELECT name FROM enum_cpu_mode e WHERE e.id = cpu_mode) AS cpu_mode,
       callsite_id,
       (SELECT name FROM enum_unwind_error e WHERE e.id = unwind_error) AS unwind_error,
       coalesce(perf_session_id, metric_id) AS perf_session_id
FROM sample
WHERE perf_sample_id IS NOT NULL;

-- The samples of Chromium's sampler. Each is in `sample` as well.
CREATE TABLE streamed_sample (
    id INTEGER PRIMARY KEY,
    ts INTEGER NOT NULL,
    callsite_id INTEGER NOT NULL REFERENCES callsite,
    thread_id INTEGER NOT NULL REFERENCES os_thread,
    priority INTEGER NOT NULL                   -- of its process
);

-- Each `streamed_sample`, without its thread.
CREATE VIEW stack_sample AS
SELECT id, 'cpu_profile_stack_sample' AS type, ts, callsite_id FROM streamed_sample;

-- Each `streamed_sample`.
CREATE VIEW cpu_profile_stack_sample AS
SELECT id, 'cpu_profile_stack_sample' AS type, ts, callsite_id, thread_id AS utid,
       priority AS process_priority
FROM streamed_sample;

-- The running count of an event on one CPU, as read at each sample.
CREATE TABLE perf_counter_lane (
    lane_id INTEGER PRIMARY KEY REFERENCES lane,
    session_id INTEGER NOT NULL,                -- the `perf_session_id` of those samples
    cpu INTEGER NOT NULL,                       -- the number of the CPU
    is_timebase INTEGER NOT NULL                -- it is the event that was sampled
);

-- Each `perf_counter_lane`.
CREATE VIEW perf_counter_track AS
SELECT id, 'perf_counter_track' AS type, name, session_id AS perf_session_id, cpu, is_timebase
FROM perf_counter_lane JOIN lane ON id = lane_id;

-- Each `lane`.
CREATE VIEW track AS
SELECT id, 'track' AS type, name, parent_id FROM lane;

-- The lanes of spans that belong to a whole process.
CREATE VIEW process_track AS
SELECT id, 'process_track' AS type, name, process_id AS upid
FROM lane WHERE process_id IS NOT NULL AND thread_id IS NULL AND kind != 'counter';

-- The lanes of spans that belong to a thread.
CREATE VIEW thread_track AS
SELECT id, 'thread_track' AS type, name, thread_id AS utid
FROM lane WHERE thread_id IS NOT NULL AND kind != 'counter';

-- The lanes of counters.
CREATE VIEW counter_track AS
SELECT id, 'counter_track' AS type, name, unit FROM lane WHERE kind = 'counter';

-- The lanes of counters that belong to a whole process.
CREATE VIEW process_counter_track AS
SELECT id, 'process_counter_track' AS type, name, unit, process_id AS upid
FROM lane WHERE kind = 'counter' AND process_id IS NOT NULL AND thread_id IS NULL;

-- The lanes of counters that belong to a thread.
CREATE VIEW thread_counter_track AS
SELECT id, 'thread_counter_track' AS type, name, unit, thread_id AS utid
FROM lane WHERE kind = 'counter' AND thread_id IS NOT NULL;

-- Each `reading`.
--   value: in its track's unit
CREATE VIEW counter AS
SELECT id, 'counter' AS type, ts, lane_id AS track_id, CAST(value AS REAL) AS value FROM reading;

-- Each `span`, but for those of `thread_state`.
--   category, name: as text
--   dur: -1 if it never ended
CREATE VIEW slice AS
SELECT id, 'slice' AS type, ts, dur, lane_id AS track_id,
       (SELECT value FROM string WHERE string.id = category_id) AS category,
       (SELECT value FROM string WHERE string.id = name_id) AS name,
       depth, parent_id, label_set_id AS arg_set_id
FROM span
WHERE lane_id NOT IN (SELECT id FROM lane WHERE kind = 'state');

-- Each `span_link`.
CREATE VIEW flow AS
SELECT id, 'flow' AS type, from_id AS slice_out, to_id AS slice_in FROM span_link;

-- The keys of labels that stand for the items of an array, and the same without their indexes.
--   key, flat_key: such as 'args.list[0]' and 'args.list'
CREATE TABLE flat_label_key (key TEXT PRIMARY KEY, flat_key TEXT NOT NULL) WITHOUT ROWID;

-- Each `label`.
--   arg_set_id: the `set_id` of the label
--   flat_key, key: its name without the indexes of arrays, and with them
--   int_value, string_value, real_value: its value is in one of them
--   value_type: 'int', 'uint', 'bool', 'pointer', 'real', 'string', 'json' or 'null'
CREATE VIEW args AS
SELECT set_id AS arg_set_id,
       coalesce((SELECT flat_key FROM flat_label_key WHERE key = string.value), string.value)
           AS flat_key,
       string.value AS key,
       CASE typeof(label.value) WHEN 'integer' THEN label.value END AS int_value,
       CASE typeof(label.value) WHEN 'text' THEN label.value END AS string_value,
       CASE typeof(label.value) WHEN 'real' THEN label.value END AS real_value,
       CASE coalesce(flavor, typeof(label.value))
           WHEN 1 THEN 'bool' WHEN 2 THEN 'uint' WHEN 3 THEN 'pointer' WHEN 4 THEN 'json'
           WHEN 'integer' THEN 'int' WHEN 'text' THEN 'string' ELSE typeof(label.value)
       END AS value_type
FROM label JOIN string ON string.id = key_id;
