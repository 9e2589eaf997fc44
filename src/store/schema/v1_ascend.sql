-- Format version 1: Ascend's views. Times are Unix nanoseconds, and docs/ascend.md has the rest.
-- Those whose names start with `ascend_` are steps on the way to the others.
--
-- Most views have two halves: the rows of Ascend databases, and those that stand for any other
-- source's, whose ids are those of its spans. Each id is raised by its source's `scope`, unless it
-- means "none", so ranks share no id. "LIMIT -1" keeps SQLite from merging a view into a join, where
-- its computed ids could have no index.
--   name: as a string's id
--   depth: the first level of its lane that was free, from 0
--   waitNs: the gap since the device's last kernel or collective ended
--   scope: its source's id << 40
--   is_kept: 1 if its source is an Ascend database
--   to_unix: added to a time of its source, gives Unix nanoseconds
--   pid: of its process
--   span_id: the id of its `span`
--   lane_id: the id of its `lane`

-- Each source.
CREATE VIEW ascend_origin AS
SELECT
    id AS source_id, rank, id << 40 AS scope, format = 'ascend-db' AS is_kept,
    coalesce((SELECT realtime_ns - ts FROM clock_sync WHERE source_id = source.id
              ORDER BY ts LIMIT 1), 0) AS to_unix
FROM source LIMIT -1;

-- The string 'N/A', which stands for what is not known.
CREATE VIEW ascend_unknown AS SELECT id FROM string WHERE value = 'N/A';

-- The rows of `ascend_enum` that have no source.
--   id, name: a number, and what it stands for
CREATE VIEW ascend_usual_enum AS SELECT * FROM ascend_enum WHERE source_id IS NULL;

-- Each lane, with its thread, device and source.
--   lane_kind, lane_name: those of the lane
CREATE VIEW ascend_lane AS
SELECT
    lane.id AS lane_id, lane.kind AS lane_kind, lane.name AS lane_name, os_process.pid,
    os_process.pid << 32 | (os_thread.tid & 4294967295) AS globalTid, device.number AS deviceId,
    origin.*
FROM lane
JOIN ascend_origin origin USING (source_id)
LEFT JOIN os_thread ON os_thread.id = lane.thread_id
LEFT JOIN os_process ON os_process.id = coalesce(os_thread.process_id, lane.process_id)
LEFT JOIN device ON device.id = lane.device_id
LIMIT -1;

-- The spans of other sources.
CREATE VIEW ascend_span AS
SELECT
    span.id AS span_id, ts + to_unix AS startNs,
    CASE WHEN dur >= 0 THEN ts + dur + to_unix END AS endNs,
    name_id, category_id, depth, span.callsite_id AS chain_id, lane.*
FROM span CROSS JOIN ascend_lane lane USING (lane_id)
WHERE NOT is_kept;

-- Each `host_call` of those spans.
CREATE VIEW ascend_call AS SELECT * FROM host_call CROSS JOIN ascend_span USING (span_id);

-- Each `device_work` of those spans.
--   is_collective: 1 for a collective, or a kernel that communicates
CREATE VIEW ascend_work AS
SELECT
    *, form = 4 OR form = 0 AND kind = 1 AS is_collective,
    scope + coalesce(launch_id, CASE WHEN operator_id IS NULL THEN marker_id END, span_id)
        AS connectionId
FROM device_work CROSS JOIN ascend_span USING (span_id);

-- Each `string`. All sources share them, so they have a rank only where there is just one.
CREATE VIEW STRING_IDS AS
SELECT id, value, (SELECT CASE WHEN min(rank) = max(rank) THEN min(rank) END FROM source) AS rank
FROM string;

-- The types of calls. All sources share them, so they have a rank only where there is just one.
--   id, name: a number, and what it stands for
CREATE VIEW ENUM_API_TYPE AS
SELECT
    id, min(name) AS name,
    (SELECT CASE WHEN min(rank) = max(rank) THEN min(rank) END FROM source) AS rank
FROM ascend_enum
WHERE enumeration = 'ENUM_API_TYPE' AND (source_id IS NOT NULL OR EXISTS (
    SELECT id FROM source
    EXCEPT SELECT source_id FROM ascend_enum WHERE enumeration = 'ENUM_API_TYPE'))
GROUP BY id;

-- Each device.
--   id, name: its number or -1, and its model
CREATE VIEW NPU_INFO AS
SELECT id, name, rank FROM ascend_kept_device JOIN ascend_origin USING (source_id)
UNION ALL
SELECT coalesce(number, -1), name, rank
FROM device JOIN ascend_origin USING (source_id) WHERE NOT is_kept;

-- Which devices each rank has.
CREATE VIEW RANK_DEVICE_MAP AS
SELECT rankId, deviceId, rank FROM ascend_kept_rank JOIN ascend_origin USING (source_id)
UNION ALL
SELECT coalesce(rank, -1), coalesce(number, -1), rank
FROM ascend_origin LEFT JOIN device USING (source_id)
WHERE NOT is_kept AND (rank IS NOT NULL OR device.id IS NOT NULL);

-- The host ---------------------------------------------------------------------------------------

-- From a call of the framework to each connection that it is an end of.
--   id: the `connectionId` of a call in PYTORCH_API
CREATE VIEW ascend_connection AS
SELECT scope + operator_id AS id, connectionId, rank FROM ascend_work WHERE operator_id IS NOT NULL
UNION
SELECT scope + CASE WHEN is_start THEN from_id ELSE to_id END, scope + from_id, rank
FROM span_link
CROSS JOIN ascend_span ON span_id = from_id
CROSS JOIN (SELECT 0 AS is_start UNION ALL SELECT 1)
WHERE kind_id IN (SELECT id FROM string WHERE value IN ('queue', 'backward'))
    AND lane_kind = 'framework';

-- From a call of the framework to its connections.
--   id: the `connectionId` of a call in PYTORCH_API
CREATE VIEW CONNECTION_IDS AS
SELECT
    id | (id >> 40 = 0 AND id <> 4294967295) * scope AS id,
    connectionId | (connectionId >> 40 = 0 AND connectionId <> 4294967295) * scope AS connectionId,
    rank
FROM ascend_kept_connection CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT * FROM ascend_connection
LIMIT -1;

-- The calls of the framework: operators, queue calls, Python frames and annotations.
--   connectionId: its rows in CONNECTION_IDS, by their `id`
--   type: an id of ENUM_API_TYPE
CREATE VIEW PYTORCH_API AS
SELECT
    coalesce(ts, startNs) AS startNs, coalesce(ts + dur, endNs) AS endNs,
    coalesce(lane.globalTid, kept.globalTid) AS globalTid,
    connectionId | (connectionId >> 40 = 0 AND connectionId <> 4294967295) * origin.scope
        AS connectionId,
    coalesce(name_id, name) AS name, sequenceNumber, fwdThreadId, inputDtypes, inputShapes,
    callchainId | (callchainId >> 40 = 0 AND callchainId <> 4294967295) * origin.scope
        AS callchainId,
    type, coalesce(depth, 0) AS depth, origin.rank
FROM ascend_kept_framework_call kept
CROSS JOIN ascend_origin origin USING (source_id)
LEFT JOIN span ON span.id = span_id
LEFT JOIN ascend_lane lane USING (lane_id)
UNION ALL
SELECT
    startNs, endNs, globalTid,
    CASE WHEN scope + span_id IN (SELECT id FROM ascend_connection) THEN scope + span_id END,
    name_id, sequence_number, forward_thread, input_types_id, input_shapes_id, scope + chain_id,
    CASE
        WHEN role = 0 THEN 50003
        WHEN role = 3 THEN 50002
        WHEN role = 1 AND name_id NOT IN (SELECT id FROM string WHERE value GLOB 'ProfilerStep#*')
            THEN 50004
        ELSE 50001
    END,
    depth, rank
FROM ascend_call WHERE role <= 3
LIMIT -1;

-- The frames of operators' call chains.
--   id: a `callchainId`
CREATE VIEW PYTORCH_CALLCHAINS AS
WITH RECURSIVE step (id, callsite_id, stackDepth, rank) AS (
    SELECT * FROM (SELECT DISTINCT scope + chain_id, chain_id, 0, rank
                   FROM ascend_call WHERE role <= 3 AND chain_id IS NOT NULL)
    UNION ALL
    SELECT step.id, parent_id, stackDepth + 1, rank
    FROM step JOIN callsite ON callsite.id = callsite_id WHERE parent_id < callsite_id
)
SELECT id | (id >> 40 = 0 AND id <> 4294967295) * scope AS id, stack, stackDepth, rank
FROM ascend_kept_frame CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT id, text_id, stackDepth, rank FROM step CROSS JOIN chain_frame USING (callsite_id)
LIMIT -1;

-- The calls of the runtime.
--   type: an id of ENUM_API_TYPE
CREATE VIEW CANN_API AS
SELECT
    coalesce(ts, startNs) AS startNs, coalesce(ts + dur, endNs) AS endNs, type,
    coalesce(lane.globalTid, kept.globalTid) AS globalTid,
    connectionId | (connectionId >> 40 = 0 AND connectionId <> 4294967295) * origin.scope
        AS connectionId,
    coalesce(name_id, name) AS name, coalesce(depth, 0) AS depth, origin.rank
FROM ascend_kept_runtime_call kept
CROSS JOIN ascend_origin origin USING (source_id)
LEFT JOIN span ON span.id = span_id
LEFT JOIN ascend_lane lane USING (lane_id)
UNION ALL
SELECT
    startNs, endNs,
    CASE lower(coalesce(lane_name, (SELECT value FROM string WHERE string.id = category_id)))
        WHEN 'acl' THEN 20000 WHEN 'ascendcl' THEN 20000 WHEN 'model' THEN 15000
        WHEN 'node' THEN 10000 WHEN 'hccl' THEN 5500 WHEN 'communication' THEN 5500 ELSE 5000
    END,
    globalTid, scope + span_id, name_id, depth, rank
FROM ascend_call WHERE role = 5
LIMIT -1;

-- The program's own marks and ranges.
CREATE VIEW MSTX_EVENTS AS
SELECT
    coalesce(ts, startNs) AS startNs, coalesce(ts + dur, endNs) AS endNs, eventType, rangeId,
    category, coalesce(name_id, message) AS message,
    coalesce(lane.globalTid, kept.globalTid) AS globalTid, endGlobalTid, domainId,
    connectionId | (connectionId >> 40 = 0 AND connectionId <> 4294967295) * origin.scope
        AS connectionId,
    coalesce(depth, 0) AS depth, origin.rank
FROM ascend_kept_mark kept
CROSS JOIN ascend_origin origin USING (source_id)
LEFT JOIN span ON span.id = span_id
LEFT JOIN ascend_lane lane USING (lane_id)
UNION ALL
SELECT
    startNs, endNs, CASE WHEN range_id IS NOT NULL THEN 2 WHEN endNs = startNs THEN 0 ELSE 1 END,
    coalesce(range_id, 4294967295), coalesce(marker.category, 4294967295), name_id,
    globalTid, coalesce(pid << 32 | end_tid, globalTid), coalesce(domainId, 4294967295),
    scope + span_id, depth, rank
FROM ascend_call
LEFT JOIN marker USING (span_id)
LEFT JOIN (SELECT name AS lane_name, (1 << 31) + min(id) AS domainId FROM lane
           WHERE kind = 'marker' GROUP BY name) USING (lane_name)
WHERE role = 4
LIMIT -1;

-- The calls of the operating system.
CREATE VIEW OSRT_API AS
SELECT
    coalesce(name_id, name) AS name, coalesce(lane.globalTid, kept.globalTid) AS globalTid,
    coalesce(ts, startNs) AS startNs, coalesce(ts + dur, endNs) AS endNs, origin.rank
FROM ascend_kept_os_call kept
CROSS JOIN ascend_origin origin USING (source_id)
LEFT JOIN span ON span.id = span_id
LEFT JOIN ascend_lane lane USING (lane_id)
UNION ALL
SELECT name_id, globalTid, startNs, endNs, rank FROM ascend_span WHERE lane_kind = 'call'
LIMIT -1;

-- Devices ----------------------------------------------------------------------------------------

-- All that ran on a device. Tasks may lie over each other, so their sum is not its busy time.
CREATE VIEW TASK AS
SELECT
    coalesce(ts, startNs) AS startNs, coalesce(ts + dur, endNs) AS endNs, deviceId,
    connectionId | (connectionId >> 40 = 0 AND connectionId <> 4294967295) * scope AS connectionId,
    globalTaskId | (globalTaskId >> 40 = 0 AND globalTaskId <> 4294967295) * scope AS globalTaskId,
    globalPid, taskType, contextId, streamId, taskId, modelId, coalesce(depth, 0) AS depth, rank
FROM ascend_kept_task
CROSS JOIN ascend_origin USING (source_id)
LEFT JOIN span ON span.id = span_id
UNION ALL
SELECT
    startNs, endNs, deviceId, connectionId, scope + span_id,
    coalesce(pid, (SELECT os_process.pid FROM span
                   JOIN lane ON lane.id = span.lane_id
                   JOIN os_process ON os_process.id = lane.process_id
                   WHERE span.id = coalesce(launch_id, operator_id))),
    coalesce(task_type_id,
    CASE form WHEN 0 THEN coalesce(category_id, (SELECT id FROM ascend_unknown)) END,
             name_id),
    4294967295, stream, span_id, coalesce(graph, 4294967295), depth, rank
FROM ascend_work WHERE form <= 3
LIMIT -1;

-- The tasks that compute.
CREATE VIEW COMPUTE_TASK_INFO AS
SELECT
    name,
    globalTaskId | (globalTaskId >> 40 = 0 AND globalTaskId <> 4294967295) * scope AS globalTaskId,
    blockNum, mixBlockDim, taskType, opType, inputFormats, inputDataTypes, inputShapes,
    outputFormats, outputDataTypes, outputShapes, attrInfo, gap_ns AS waitNs, rank
FROM ascend_kept_kernel
LEFT JOIN (SELECT source_id, globalTaskId, min(span_id) AS span_id FROM ascend_kept_task
           GROUP BY source_id, globalTaskId) USING (source_id, globalTaskId)
LEFT JOIN device_work USING (span_id)
CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT
    name_id, scope + span_id, NULL, NULL, coalesce(task_type_id, category_id, unknown),
    coalesce(op_type_id, unknown), unknown, coalesce(input_types_id, unknown),
    coalesce(input_shapes_id, unknown), unknown, unknown, unknown, unknown, gap_ns, rank
FROM (SELECT max(id) AS unknown FROM ascend_unknown) CROSS JOIN ascend_work
WHERE form = 0 AND kind = 0
LIMIT -1;

-- COMMUNICATION_OP with the columns of newer files, which an export has too.
CREATE VIEW ascend_collective AS
SELECT
    opName, coalesce(ts, startNs) AS startNs, coalesce(ts + dur, endNs) AS endNs,
    connectionId | (connectionId >> 40 = 0 AND connectionId <> 4294967295) * scope AS connectionId,
    groupName, opId | (opId >> 40 = 0 AND opId <> 4294967295) * scope AS opId, relay, retry,
    dataType, algType, count, opType, gap_ns AS waitNs,
    (SELECT value FROM string WHERE string.id = opConnectionId) AS opConnectionId,
    deviceId, rankSize, rank
FROM ascend_kept_collective
CROSS JOIN ascend_origin USING (source_id)
LEFT JOIN span ON span.id = span_id
LEFT JOIN device_work USING (span_id)
UNION ALL
SELECT
    name_id, startNs, endNs, connectionId, coalesce(group_id, unknown), scope + span_id, 0, 0,
    coalesce((SELECT id FROM ascend_usual_enum WHERE enumeration = 'ENUM_HCCL_DATA_TYPE'
              AND (SELECT value FROM string WHERE string.id = data_type_id) IN (name, alias)), 65534),
    coalesce(algorithm_id, unknown), input_count, coalesce(operation_id, unknown), gap_ns, NULL,
    deviceId, group_size, rank
FROM (SELECT max(id) AS unknown FROM ascend_unknown)
CROSS JOIN ascend_work
LEFT JOIN collective USING (span_id)
WHERE is_collective
LIMIT -1;

-- One rank's part in each collective.
CREATE VIEW COMMUNICATION_OP AS
SELECT
    opName, startNs, endNs, connectionId, groupName, opId, relay, retry, dataType, algType, count,
    opType, waitNs, opConnectionId, rank
FROM ascend_collective;

-- COMMUNICATION_TASK_INFO with the columns of newer files. A kernel that communicates is its
-- collective's one step. A transfer is timed by the task that starts with it, whose span is
-- therefore close to its own.
CREATE VIEW ascend_transfer AS
SELECT
    name,
    globalTaskId | (globalTaskId >> 40 = 0 AND globalTaskId <> 4294967295) * scope AS globalTaskId,
    taskType, planeId, groupName, notifyId, rdmaType, srcRank, dstRank, transportType, size,
    dataType, linkType, opId | (opId >> 40 = 0 AND opId <> 4294967295) * scope AS opId,
    isMaster, bandwidth, rank
FROM ascend_kept_transfer CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT
    name_id, scope + span_id, coalesce(task_type_id, category_id, name_id), 0,
    coalesce(group_id, (SELECT id FROM ascend_unknown)), NULL, 65534, coalesce(rank, 4294967295),
    coalesce(peer, 4294967295), 65534, bytes,
    coalesce((SELECT id FROM ascend_usual_enum WHERE enumeration = 'ENUM_HCCL_DATA_TYPE'
              AND (SELECT value FROM string WHERE string.id = data_type_id) IN (name, alias)), 65534),
    65534, scope + span_id, NULL, NULL, rank
FROM ascend_work LEFT JOIN collective USING (span_id) WHERE form = 0 AND kind = 1
UNION ALL
SELECT
    coalesce(whole.name_id, step.name_id),
    scope + coalesce((
        SELECT min(task.span_id) FROM device_work task JOIN span ON span.id = task.span_id
        WHERE task.span_id BETWEEN step.span_id - 32 AND step.span_id + 32 AND task.form <= 3
            AND task.device_id = step.device_id AND span.ts + to_unix = startNs
            AND span.dur = endNs - startNs), step.span_id),
    coalesce(task_type_id, step.name_id), plane, group_id, NULL, 65534,
    coalesce(from_rank, 4294967295), coalesce(to_rank, 4294967295),
    coalesce((SELECT id FROM ascend_usual_enum WHERE enumeration = 'ENUM_HCCL_TRANSPORT_TYPE'
              AND (SELECT value FROM string WHERE string.id = transport_id) IN (name, alias)), 65534),
    bytes, 65534,
    coalesce((SELECT id FROM ascend_usual_enum WHERE enumeration = 'ENUM_HCCL_LINK_TYPE'
              AND (SELECT value FROM string WHERE string.id = link_id) IN (name, alias)), 65534),
    scope + whole.id, NULL, NULL, rank
FROM transfer
CROSS JOIN ascend_work step USING (span_id)
LEFT JOIN (SELECT number, min(span_id) AS id, name_id, group_id
           FROM collective JOIN span ON span.id = span_id GROUP BY number) whole
    ON whole.number = collective_number
LIMIT -1;

-- The steps of collectives, which are timed through TASK.
CREATE VIEW COMMUNICATION_TASK_INFO AS
SELECT
    name, globalTaskId, taskType, planeId, groupName, notifyId, rdmaType, srcRank, dstRank,
    transportType, size, dataType, linkType, opId, rank
FROM ascend_transfer;

-- The tasks that only schedule communication.
CREATE VIEW COMMUNICATION_SCHEDULE_TASK_INFO AS
SELECT
    name,
    globalTaskId | (globalTaskId >> 40 = 0 AND globalTaskId <> 4294967295) * scope AS globalTaskId,
    taskType, opType, rank
FROM ascend_kept_schedule CROSS JOIN ascend_origin USING (source_id)
LIMIT -1;

-- What TASK cannot say of another vendor's tasks.
CREATE VIEW ascend_foreign_task AS
SELECT
    globalTaskId | (globalTaskId >> 40 = 0 AND globalTaskId <> 4294967295) * scope AS globalTaskId,
    name, form, kind, isBookkeeping, bytes, rank
FROM ascend_kept_foreign_task CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT scope + span_id, name_id, form, kind, is_bookkeeping, bytes, rank
FROM ascend_work WHERE form <= 3;

-- Each `device_band`.
--   type: an id of `enum_band_kind`
CREATE VIEW OVERLAP_ANALYSIS AS
SELECT
    band.id + 1 AS id, device.number AS deviceId, ts + to_unix AS startNs,
    ts + dur + to_unix AS endNs, band.kind AS type, rank
FROM device_band band
CROSS JOIN device ON device.id = band.device_id
CROSS JOIN ascend_origin USING (source_id);

-- What each connection joins.
--   cat: 'HostToDevice', 'async_npu' (framework to device), 'async_task_queue', 'fwdbwd' or 'MsTx'
CREATE VIEW connectionCats AS
WITH launched AS (
    SELECT connectionId FROM COMMUNICATION_OP
    UNION
    SELECT connectionId FROM TASK WHERE globalTaskId IN (SELECT globalTaskId FROM COMPUTE_TASK_INFO)
)
SELECT connectionId, 'HostToDevice' AS cat, rank FROM CANN_API WHERE connectionId IN launched
UNION
SELECT connectionId, 'async_npu', rank FROM CONNECTION_IDS WHERE connectionId IN launched
UNION
SELECT
    link.connectionId, CASE WHEN max(type = 50002) THEN 'async_task_queue' ELSE 'fwdbwd' END,
    link.rank
FROM PYTORCH_API api JOIN CONNECTION_IDS link ON link.id = api.connectionId
GROUP BY link.connectionId, link.rank HAVING count(*) > 1
UNION
SELECT connectionId, 'MsTx', rank FROM MSTX_EVENTS
WHERE connectionId <> 4294967295 AND connectionId IN (SELECT connectionId FROM TASK);
