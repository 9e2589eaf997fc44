-- Format version 1: waits. `tare record --off-cpu` fills these; see docs/waits.md.

-- The part of a thread's life that --off-cpu followed. The four times add up to `dur`.
--   running_ns, runnable_ns, blocked_ns: on a CPU, in a run queue, and waiting for anything else
CREATE TABLE thread_life (
    thread_id INTEGER PRIMARY KEY REFERENCES os_thread,
    ts INTEGER NOT NULL,
    dur INTEGER NOT NULL,
    running_ns INTEGER NOT NULL,
    runnable_ns INTEGER NOT NULL,
    blocked_ns INTEGER NOT NULL,
    lost_ns INTEGER NOT NULL,                   -- in no known state, because records were lost
    switches INTEGER NOT NULL,                  -- times that it was given a CPU
    estimated_ns INTEGER NOT NULL,              -- waits whose stack is that of a sample nearby
    untimed_wakes INTEGER NOT NULL              -- their time in the run queue counts as blocked
);

-- A stretch whose waits were too many for rows of their own. Its samples of 'off-cpu' all have its
-- `ts`, and its spans (of the category 'summed') have true lengths in a made-up order.
CREATE TABLE summed_stretch (
    thread_id INTEGER NOT NULL REFERENCES os_thread,
    ts INTEGER NOT NULL,
    dur INTEGER NOT NULL,
    switches INTEGER NOT NULL,                  -- times that the thread was given a CPU
    PRIMARY KEY (thread_id, ts)
) WITHOUT ROWID;

-- What a thread was doing, stretch by stretch.
--   id: the id of its `span`
--   state: 'Running', 'R' (in a run queue), 'S' (blocked) or '?' (records were lost)
--   kind: 'CPU', 'run queue', the kind of a blocked wait, 'lost' or 'summed'
CREATE VIEW thread_state AS
SELECT span.id, 'thread_state' AS type, ts, dur, lane.thread_id AS utid,
       (SELECT value FROM string WHERE string.id = name_id) AS state,
       (SELECT value FROM string WHERE string.id = category_id) AS kind,
       callsite_id
FROM span JOIN lane ON lane.id = lane_id
WHERE lane.kind = 'state';
