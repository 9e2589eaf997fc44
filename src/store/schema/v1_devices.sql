-- Format version 1: accelerators. Work on them and the calls on the host that caused it are spans,
-- of which these tables say more. The ids of one source's spans are in order of time.
--
-- A "scoped" number is the input's own, below 2^40, plus source_id << 40, so no two sources share
-- one.
--   stream: its number, as the runtime counts

-- What a call on the host is. A thread has a lane of the kind 'framework' for the first four, and
-- 'runtime' or 'marker' lanes.
CREATE TABLE enum_call_role (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_call_role VALUES
    (0, 'python'), (1, 'annotation'), (2, 'operator'), (3, 'queue'), (4, 'marker'), (5, 'runtime');

-- A call on the host. The span's callsite is an operator's own call chain, or the stack around a
-- runtime call.
--   forward_thread: of a backward operator: the thread of the forward one
CREATE TABLE host_call (
    span_id INTEGER PRIMARY KEY REFERENCES span,
    role INTEGER NOT NULL REFERENCES enum_call_role,
    operator_id INTEGER REFERENCES span,        -- the innermost operator around it
    correlation INTEGER,                        -- scoped; a runtime call shares it with its work
    sequence_number INTEGER,                    -- a forward operator shares it with its backward
    forward_thread INTEGER,
    input_shapes_id INTEGER REFERENCES string,
    input_types_id INTEGER REFERENCES string
);

-- More of a marker, where there is more to say.
CREATE TABLE marker (
    span_id INTEGER PRIMARY KEY REFERENCES host_call,
    range_id INTEGER,                           -- of one that is started and ended, not pushed
    category INTEGER,                           -- the program's own number
    end_tid INTEGER                             -- the thread that ended such a range
);

-- The shapes of work. The first four are tasks. The others lie over tasks: the whole of a
-- collective, one of its steps, and a wait for a stream or an event.
CREATE TABLE enum_work_form (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_work_form VALUES
    (0, 'kernel'), (1, 'copy'), (2, 'fill'), (3, 'control'), (4, 'collective'), (5, 'transfer'),
    (6, 'wait');

-- What work is for.
CREATE TABLE enum_work_kind (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_work_kind VALUES (0, 'compute'), (1, 'communication'), (2, 'memory'), (3, 'other');

-- A span in a device's lane, whose kind is 'stream' or 'communication'. A device computes during
-- kernels of the kind compute, and communicates during those of the kind communication and during
-- collectives.
CREATE TABLE device_work (
    span_id INTEGER PRIMARY KEY REFERENCES span,
    device_id INTEGER NOT NULL REFERENCES device,
    stream INTEGER,
    form INTEGER NOT NULL REFERENCES enum_work_form,
    kind INTEGER NOT NULL REFERENCES enum_work_kind,
    is_bookkeeping INTEGER NOT NULL,            -- a task that does not stretch the wide window
    correlation INTEGER,                        -- scoped
    graph INTEGER,                              -- the graph or model that it is a node of
    task_type_id INTEGER REFERENCES string,     -- the vendor's word for it
    op_type_id INTEGER REFERENCES string,
    input_shapes_id INTEGER REFERENCES string,
    input_types_id INTEGER REFERENCES string,
    bytes INTEGER,                              -- copied, filled or sent
    gap_ns INTEGER,                             -- a kernel or collective: since the last one's end
    launch_id INTEGER REFERENCES span,          -- the runtime call
    operator_id INTEGER REFERENCES span,        -- the innermost ones around the launch
    marker_id INTEGER REFERENCES span,
    callsite_id INTEGER REFERENCES callsite,    -- Python's frames, markers and operators
    step INTEGER                                -- the number of the job_step that launched it
);

-- One rank's part in a collective or in a send or receive: a kernel, or work of the form collective.
--   input_count, output_count: elements
--   sequence: from 1, among the group's collectives, or among its messages of one route and tag.
--     The parts that meet have the same
--   wait_ts: where the host itself communicates, as with MPI: the start of the call that waited for
--     it
CREATE TABLE collective (
    span_id INTEGER PRIMARY KEY REFERENCES device_work,
    number INTEGER,                             -- scoped; its transfers have it too
    operation_id INTEGER REFERENCES string,     -- such as allreduce, in the vendor's spelling
    group_id INTEGER REFERENCES string,         -- equal on all ranks of the group
    group_size INTEGER,                         -- its ranks
    group_ranks_id INTEGER REFERENCES string,   -- as "[0, 1, 2, 3]"; it may be shortened by "..."
    input_count INTEGER,
    output_count INTEGER,
    data_type_id INTEGER REFERENCES string,
    algorithm_id INTEGER REFERENCES string,
    peer INTEGER,                               -- the other rank of a send or receive, or the root
    tag INTEGER,                                -- of a message
    sequence INTEGER,
    wait_ts INTEGER
);

-- The collectives and messages in which the host itself communicates. Their device stands for it.
--   span_id: the id of its `span`
CREATE VIEW host_collective AS
SELECT collective.*, work.device_id, work.launch_id, work.bytes
FROM collective CROSS JOIN device_work work USING (span_id)
WHERE wait_ts NOT NULL;

-- A step of a collective, whose size is its work's bytes.
--   plane: which of the collective's parallel lanes it ran in
--   from_rank, to_rank: its sender and its receiver
CREATE TABLE transfer (
    span_id INTEGER PRIMARY KEY REFERENCES device_work,
    collective_number INTEGER,                  -- scoped
    is_wait INTEGER NOT NULL,                   -- for a peer's signal
    plane INTEGER,
    from_rank INTEGER,
    to_rank INTEGER,
    transport_id INTEGER REFERENCES string,
    link_id INTEGER REFERENCES string
);

-- Who waits, and for what.
CREATE TABLE enum_wait_kind (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_wait_kind VALUES
    (0, 'stream for event'), (1, 'host for event'), (2, 'host for stream'), (3, 'host for device');

-- What work of the form wait waited for. Its launch is the runtime call that asked for that.
CREATE TABLE device_wait (
    span_id INTEGER PRIMARY KEY REFERENCES device_work,
    kind INTEGER NOT NULL REFERENCES enum_wait_kind,
    awaited_stream INTEGER,                     -- as its runtime counts
    record_correlation INTEGER                  -- scoped; of the call that recorded the event
);

-- An iteration of training or serving, on the host.
CREATE TABLE job_step (
    source_id INTEGER NOT NULL REFERENCES source,
    number INTEGER NOT NULL,                    -- as the framework counts
    ts INTEGER NOT NULL,
    dur INTEGER NOT NULL,
    PRIMARY KEY (source_id, number)
) WITHOUT ROWID;

-- An allocation or a free, in order of time within a source.
CREATE TABLE device_allocation (
    source_id INTEGER NOT NULL REFERENCES source,
    device_id INTEGER REFERENCES device,        -- NULL for the host's memory
    ts INTEGER NOT NULL,
    address INTEGER,                            -- which a free shares with its allocation
    bytes INTEGER,                              -- negative for a free
    in_use INTEGER,                             -- afterwards, by the allocator's own account
    reserved INTEGER,                           -- the bytes that the allocator then had
    operator_id INTEGER REFERENCES span,
    owner_id INTEGER REFERENCES string          -- the name of that operator, or of the marker
);

-- Each kernel, copy, fill and control task.
--   name, op_type: its own name, and the type of its operator
--   kind: 'compute', 'communication', 'memory' or 'other'
--   form: 'kernel', 'copy', 'fill' or 'control'
--   operator: the name of the innermost one around its launch
--   id: the id of its `span`
--   source_id: the `source` that it comes from
CREATE VIEW device_task AS
SELECT
    source.rank, device.number AS device, work.stream, span.ts, span.dur,
    (SELECT value FROM string WHERE string.id = span.name_id) AS name,
    (SELECT name FROM enum_work_kind WHERE enum_work_kind.id = work.kind) AS kind,
    (SELECT name FROM enum_work_form WHERE enum_work_form.id = work.form) AS form,
    (SELECT value FROM string WHERE string.id = work.op_type_id) AS op_type,
    work.bytes, work.step,
    (SELECT value FROM span operator JOIN string ON string.id = operator.name_id
     WHERE operator.id = work.operator_id) AS operator,
    span.id, work.launch_id, work.operator_id, device.source_id
FROM device_work work
JOIN span ON span.id = work.span_id
JOIN device ON device.id = work.device_id
JOIN source ON source.id = device.source_id
WHERE work.form <= 3;
