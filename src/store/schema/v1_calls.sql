-- Format version 1: OS calls and locks. A call above the threshold is also a span, in a lane of the
-- kind 'call'. See docs/os-calls.md.
--   calls, errors: how many there were, and how many failed
--   bytes: that were read or written
--   total_ns, longest_ns: the time in all of the calls, and in the longest

-- What a call works on: a path, the other end of a socket, or a lock or condition of one process.
CREATE TABLE call_target (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,                         -- for people
    process_id INTEGER REFERENCES os_process,   -- of a lock or condition
    address INTEGER                             -- of a lock or condition
);

-- Every call, long or short, is in exactly one row. Several rows may have the same thread, name and
-- target. A lock that was free is a call with no target and no time.
CREATE TABLE call_total (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES source,
    thread_id INTEGER NOT NULL REFERENCES os_thread,
    name TEXT NOT NULL,                         -- of the function
    kind TEXT NOT NULL,                         -- file, socket, poll, sleep, lock, condition, join
    target_id INTEGER REFERENCES call_target,
    calls INTEGER NOT NULL,
    errors INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    total_ns INTEGER NOT NULL,
    longest_ns INTEGER NOT NULL
);

-- The waiting that a thread caused by holding a lock, summed over the threads that waited.
CREATE TABLE lock_hold (
    id INTEGER PRIMARY KEY,
    thread_id INTEGER NOT NULL REFERENCES os_thread,
    target_id INTEGER REFERENCES call_target,
    holds INTEGER NOT NULL,                     -- during which another thread waited
    caused_ns INTEGER NOT NULL,                 -- the sum of those waits
    longest_ns INTEGER NOT NULL                 -- the most that one hold caused
);

-- Where threads waited for a lock, and where its holders let go. Short waits are sampled.
--   is_holder: 1 where a holder let go, and 0 where a thread waited
CREATE TABLE lock_stack (
    target_id INTEGER NOT NULL REFERENCES call_target,
    is_holder INTEGER NOT NULL,
    thread_id INTEGER NOT NULL REFERENCES os_thread,
    callsite_id INTEGER NOT NULL REFERENCES callsite,
    weight_ns INTEGER NOT NULL,                 -- the waiting that this stack stands for
    PRIMARY KEY (target_id, is_holder, thread_id, callsite_id)
) WITHOUT ROWID;

-- The spans of calls, with their labels as columns.
--   id: the id of its `span`
--   name: of the function
--   kind: as in `call_total`
--   target: the name of what it worked on
--   result, errno: what it returned, and why it failed
--   holder_tid: the thread that had the lock
CREATE VIEW os_call AS
SELECT
    span.id, span.ts, span.dur, lane.thread_id AS utid, name.value AS name, kind.value AS kind,
    (SELECT label.value FROM label JOIN string ON string.id = key_id
     WHERE set_id = span.label_set_id AND string.value IN ('path', 'peer', 'object')) AS target,
    (SELECT label.value FROM label JOIN string ON string.id = key_id
     WHERE set_id = span.label_set_id AND string.value = 'bytes') AS bytes,
    (SELECT label.value FROM label JOIN string ON string.id = key_id
     WHERE set_id = span.label_set_id AND string.value = 'result') AS result,
    (SELECT label.value FROM label JOIN string ON string.id = key_id
     WHERE set_id = span.label_set_id AND string.value = 'errno') AS errno,
    (SELECT label.value FROM label JOIN string ON string.id = key_id
     WHERE set_id = span.label_set_id AND string.value = 'holder_tid') AS holder_tid,
    span.callsite_id
FROM span
JOIN lane ON lane.id = span.lane_id
LEFT JOIN string name ON name.id = span.name_id
LEFT JOIN string kind ON kind.id = span.category_id
WHERE lane.kind = 'call';

-- The totals of all threads, by name and target.
--   name: of the function
--   target: the name of what they worked on
CREATE VIEW os_call_summary AS
SELECT
    total.name, total.kind, target.name AS target, sum(calls) AS calls, sum(errors) AS errors,
    sum(bytes) AS bytes, sum(total_ns) AS total_ns, max(longest_ns) AS longest_ns
FROM call_total total
LEFT JOIN call_target target ON target.id = total.target_id
WHERE total.calls > 0
GROUP BY total.name, total.kind, target.name;
