-- Format version 1: what is kept of Ascend's databases. These tables hold what the vendor's say
-- beyond the model, under the vendor's names. Ids are the file's own, and strings are ids in
-- `string`. Query the views of the next part instead.
--
-- Where one has a `span_id`, a row with a span leaves its times, and a call's thread and name, to
-- that span. Any other is one that a span cannot hold, such as a row that ends before it starts.
-- A row of the others may refer to nothing, or to several tasks or calls.
--   startNs, endNs: its start and end, in Unix nanoseconds
--   timestampNs: when it was read, in Unix nanoseconds
--   globalTid: its pid << 32 | its tid
--   globalPid: its pid
--   connectionId: shared by a runtime call and the work that it launched
--   sequenceNumber: shared by a forward operator and its backward
--   fwdThreadId: of a backward operator: the thread of the forward one
--   inputDtypes, inputDataTypes, outputDataTypes: the types of its tensors, as a string's id
--   inputShapes, outputShapes: the shapes of its tensors, as a string's id
--   inputFormats, outputFormats: the layouts of its tensors, as a string's id
--   callchainId: its rows in PYTORCH_CALLCHAINS
--   stack: one frame, as a string's id
--   stackDepth: 0 is the innermost frame
--   message: its text, as a string's id
--   eventType: 0 a mark, 1 pushed and popped, 2 started and ended, 3 an extended mark
--   rangeId: identifies a range that is started and ended
--   endGlobalTid: the thread that ended it
--   domainId: its domain
--   deviceId: the device's number in its rank
--   globalTaskId: joins TASK and the tables that say more of a task
--   taskType: the vendor's word for the task, as a string's id
--   contextId: its number as a part of a larger task
--   streamId: its stream
--   taskId: the runtime's number for it, which is not unique
--   modelId: the graph that it belongs to
--   opId: identifies a collective
--   opName: the collective's name, equal on all ranks, as a string's id
--   opType: the kind of operator or collective, as a string's id
--   opConnectionId: pairs a send with its receive
--   groupName: the group that communicates, as a string's id
--   relay: 1 if it borrowed another link
--   retry: 1 if it was sent again
--   dataType: of its elements: an id of ENUM_HCCL_DATA_TYPE in `ascend_enum`
--   algType: its algorithm, as a string's id
--   rankSize: the ranks in its group
--   attrInfo: the operator's attributes, as a string's id
--   blockNum, mixBlockDim: the cores that it used, and those of a mixed kernel's second type
--   planeId: which of a collective's parallel lanes it ran in
--   srcRank, dstRank: its sender and its receiver
--   transportType, linkType, rdmaType: ids of the ENUM_HCCL_ enumerations in `ascend_enum`
--   notifyId: the signal that it sends or waits for
--   isMaster: 1 on the collective's main stream
--   bandwidth: as the file gives it
--   isBookkeeping: 1 if it does not stretch the wide window of `device_total`
--   rankId: the rank, or -1
--   ddr, hbm: bytes in use in each kind of memory, where the row is one of memory
--   dieId: the part of the chip
--   freq: in MHz
--   accId: the engine
--   *BwLevel: a grade of bandwidth, without a unit
--   *OstLevel: a grade of outstanding requests, without a unit
--   ?xThroughput: what the link between chips sent (tx) and received (rx), in bytes a second
--   txNonpostLatency*: of requests that need a reply, in nanoseconds
--   ?xPost*, ?xNonpost*, ?xCpl*: bytes a second, sent (tx) and received (rx) as posted requests,
--     other requests and completions
--   type: the vendor's number for its kind
--   count: elements, not bytes
--   size, bytes: how many bytes it moved
--   form, kind: as in `device_work`
--   category: the program's own number

-- The file's STRING_IDS.
--   number: the file's id for it
CREATE TABLE ascend_string (
    source_id INTEGER NOT NULL REFERENCES source, number INTEGER NOT NULL,
    string_id INTEGER REFERENCES string, PRIMARY KEY (source_id, number)
) WITHOUT ROWID;

-- The rows of PYTORCH_API.
CREATE TABLE ascend_kept_framework_call (
    span_id INTEGER REFERENCES span, source_id INTEGER NOT NULL REFERENCES source, startNs INTEGER,
    endNs INTEGER, globalTid INTEGER, name INTEGER REFERENCES string, connectionId INTEGER,
    sequenceNumber INTEGER, fwdThreadId INTEGER, inputDtypes INTEGER REFERENCES string,
    inputShapes INTEGER REFERENCES string, callchainId INTEGER, type INTEGER
);

-- The rows of CANN_API.
CREATE TABLE ascend_kept_runtime_call (
    span_id INTEGER REFERENCES span, source_id INTEGER NOT NULL REFERENCES source, startNs INTEGER,
    endNs INTEGER, globalTid INTEGER, name INTEGER REFERENCES string, connectionId INTEGER,
    type INTEGER
);

-- The rows of MSTX_EVENTS.
CREATE TABLE ascend_kept_mark (
    span_id INTEGER REFERENCES span, source_id INTEGER NOT NULL REFERENCES source, startNs INTEGER,
    endNs INTEGER, globalTid INTEGER, message INTEGER REFERENCES string, connectionId INTEGER,
    eventType INTEGER, rangeId INTEGER, category INTEGER, endGlobalTid INTEGER, domainId INTEGER
);

-- The rows of OSRT_API.
CREATE TABLE ascend_kept_os_call (
    span_id INTEGER REFERENCES span, source_id INTEGER NOT NULL REFERENCES source, startNs INTEGER,
    endNs INTEGER, globalTid INTEGER, name INTEGER REFERENCES string
);

-- The rows of TASK.
CREATE TABLE ascend_kept_task (
    span_id INTEGER REFERENCES span, source_id INTEGER NOT NULL REFERENCES source, startNs INTEGER,
    endNs INTEGER, deviceId INTEGER, connectionId INTEGER, globalTaskId INTEGER, globalPid INTEGER,
    taskType INTEGER REFERENCES string, contextId INTEGER, streamId INTEGER, taskId INTEGER,
    modelId INTEGER
);

-- The rows of COMMUNICATION_OP.
CREATE TABLE ascend_kept_collective (
    span_id INTEGER REFERENCES span, source_id INTEGER NOT NULL REFERENCES source, startNs INTEGER,
    endNs INTEGER, opId INTEGER, opName INTEGER REFERENCES string, connectionId INTEGER,
    groupName INTEGER REFERENCES string, relay INTEGER, retry INTEGER, dataType INTEGER,
    algType INTEGER REFERENCES string, count INTEGER, opType INTEGER REFERENCES string,
    opConnectionId INTEGER REFERENCES string, deviceId INTEGER, rankSize INTEGER
);

-- The rows of CONNECTION_IDS.
--   id: the `connectionId` of a call in PYTORCH_API
CREATE TABLE ascend_kept_connection (
    source_id INTEGER NOT NULL REFERENCES source, id INTEGER, connectionId INTEGER
);

-- The rows of PYTORCH_CALLCHAINS.
--   id: a `callchainId`
CREATE TABLE ascend_kept_frame (
    source_id INTEGER NOT NULL REFERENCES source, id INTEGER, stack INTEGER REFERENCES string,
    stackDepth INTEGER
);

-- The rows of COMPUTE_TASK_INFO.
CREATE TABLE ascend_kept_kernel (
    source_id INTEGER NOT NULL REFERENCES source, globalTaskId INTEGER,
    name INTEGER REFERENCES string, taskType INTEGER REFERENCES string,
    opType INTEGER REFERENCES string, inputDataTypes INTEGER REFERENCES string,
    inputShapes INTEGER REFERENCES string, inputFormats INTEGER REFERENCES string,
    outputFormats INTEGER REFERENCES string, outputDataTypes INTEGER REFERENCES string,
    outputShapes INTEGER REFERENCES string, attrInfo INTEGER REFERENCES string, blockNum INTEGER,
    mixBlockDim INTEGER
);

-- The rows of COMMUNICATION_TASK_INFO.
CREATE TABLE ascend_kept_transfer (
    source_id INTEGER NOT NULL REFERENCES source, globalTaskId INTEGER,
    name INTEGER REFERENCES string, taskType INTEGER REFERENCES string, planeId INTEGER,
    groupName INTEGER REFERENCES string, srcRank INTEGER, dstRank INTEGER, transportType INTEGER,
    size INTEGER, linkType INTEGER, opId INTEGER, notifyId INTEGER, rdmaType INTEGER,
    dataType INTEGER, isMaster INTEGER, bandwidth NUMERIC
);

-- The rows of COMMUNICATION_SCHEDULE_TASK_INFO.
CREATE TABLE ascend_kept_schedule (
    source_id INTEGER NOT NULL REFERENCES source, globalTaskId INTEGER,
    name INTEGER REFERENCES string, taskType INTEGER REFERENCES string,
    opType INTEGER REFERENCES string
);

-- TARE_TASK_INFO, which an export of another vendor's tasks has.
CREATE TABLE ascend_kept_foreign_task (
    source_id INTEGER NOT NULL REFERENCES source, globalTaskId INTEGER,
    name INTEGER REFERENCES string, form INTEGER, kind INTEGER, isBookkeeping INTEGER, bytes INTEGER
);

-- The rows of NPU_INFO.
--   id, name: the device's number, and its model
CREATE TABLE ascend_kept_device (
    source_id INTEGER NOT NULL REFERENCES source, id INTEGER, name TEXT
);

-- The rows of RANK_DEVICE_MAP.
CREATE TABLE ascend_kept_rank (
    source_id INTEGER NOT NULL REFERENCES source, rankId INTEGER, deviceId INTEGER
);

-- The rows of NPU_MEM. Here and in the other counters, `type` is a number in `ascend_string`.
CREATE TABLE ascend_kept_memory (
    source_id INTEGER NOT NULL REFERENCES source, deviceId INTEGER, timestampNs INTEGER,
    type INTEGER, ddr NUMERIC, hbm NUMERIC
);

-- The rows of AICORE_FREQ.
CREATE TABLE ascend_kept_frequency (
    source_id INTEGER NOT NULL REFERENCES source, deviceId INTEGER, timestampNs INTEGER,
    type INTEGER, dieId INTEGER, ddr NUMERIC, hbm NUMERIC, freq NUMERIC
);

-- The rows of ACC_PMU.
CREATE TABLE ascend_kept_engine (
    source_id INTEGER NOT NULL REFERENCES source, deviceId INTEGER, timestampNs INTEGER,
    accId INTEGER, readBwLevel NUMERIC, writeBwLevel NUMERIC, readOstLevel NUMERIC,
    writeOstLevel NUMERIC
);

-- The rows of SOC_BANDWIDTH_LEVEL.
CREATE TABLE ascend_kept_soc (
    source_id INTEGER NOT NULL REFERENCES source, deviceId INTEGER, timestampNs INTEGER,
    l2BufferBwLevel NUMERIC, mataBwLevel NUMERIC
);

-- The rows of HCCS.
CREATE TABLE ascend_kept_hccs (
    source_id INTEGER NOT NULL REFERENCES source, deviceId INTEGER, timestampNs INTEGER,
    type INTEGER, ddr NUMERIC, hbm NUMERIC, txThroughput NUMERIC, rxThroughput NUMERIC
);

-- The rows of PCIE.
CREATE TABLE ascend_kept_pcie (
    source_id INTEGER NOT NULL REFERENCES source, deviceId INTEGER, timestampNs INTEGER,
    type INTEGER, ddr NUMERIC, hbm NUMERIC, txPostMin NUMERIC, txPostMax NUMERIC, txPostAvg NUMERIC,
    txNonpostMin NUMERIC, txNonpostMax NUMERIC, txNonpostAvg NUMERIC, txCplMin NUMERIC,
    txCplMax NUMERIC, txCplAvg NUMERIC, txNonpostLatencyMin NUMERIC, txNonpostLatencyMax NUMERIC,
    txNonpostLatencyAvg NUMERIC, rxPostMin NUMERIC, rxPostMax NUMERIC, rxPostAvg NUMERIC,
    rxNonpostMin NUMERIC, rxNonpostMax NUMERIC, rxNonpostAvg NUMERIC, rxCplMin NUMERIC,
    rxCplMax NUMERIC, rxCplAvg NUMERIC
);

-- A file's ENUM_ tables. The rows without a source serve where a file lacks one.
--   enumeration: the name of the table
--   id, name: a number, and what it stands for
--   alias: PyTorch's word for a type
CREATE TABLE ascend_enum (
    source_id INTEGER REFERENCES source, enumeration TEXT, id INTEGER, name TEXT, alias TEXT
);

INSERT INTO ascend_enum (enumeration, id, name, alias)
SELECT 'ENUM_HCCL_DATA_TYPE', * FROM (VALUES
    (0, 'INT8', 'Char'), (1, 'INT16', 'Short'), (2, 'INT32', 'Int'), (3, 'FP16', 'Half'),
    (4, 'FP32', 'Float'), (5, 'INT64', 'Long'), (6, 'UINT64', NULL), (7, 'UINT8', 'Byte'),
    (8, 'UINT16', NULL), (9, 'UINT32', NULL), (10, 'FP64', 'Double'), (11, 'BFP16', 'BFloat16'),
    (12, 'INT128', NULL), (65534, 'N/A', NULL), (65535, 'INVALID_TYPE', NULL));

INSERT INTO ascend_enum (enumeration, id, name)
SELECT 'ENUM_API_TYPE', * FROM (VALUES
    (5000, 'runtime'), (5500, 'hccl'), (10000, 'node'), (15000, 'model'), (20000, 'acl'),
    (50001, 'op'), (50002, 'queue'), (50003, 'trace'), (50004, 'mstx'))
UNION ALL
SELECT 'ENUM_HCCL_LINK_TYPE', * FROM (VALUES
    (0, 'ON_CHIP'), (1, 'HCCS'), (2, 'PCIE'), (3, 'ROCE'), (4, 'SIO'), (5, 'HCCS_SW'),
    (6, 'STANDARD_ROCE'), (7, 'UB'), (8, 'UBoE'), (65534, 'N/A'), (65535, 'INVALID_TYPE'))
UNION ALL
SELECT 'ENUM_HCCL_TRANSPORT_TYPE', * FROM (VALUES
    (0, 'SDMA'), (1, 'RDMA'), (2, 'LOCAL'), (3, 'UB'), (4, 'ROCE'), (65534, 'N/A'),
    (65535, 'INVALID_TYPE'))
UNION ALL
SELECT 'ENUM_HCCL_RDMA_TYPE', * FROM (VALUES
    (0, 'RDMA_SEND_NOTIFY'), (1, 'RDMA_SEND_PAYLOAD'), (2, 'RDMA_PAYLOAD_PREPARE'),
    (3, 'RDMA_PAYLOAD_CHECK'), (4, 'RDMA_PAYLOAD_ACK'), (5, 'RDMA_SEND_OP'), (65534, 'N/A'),
    (65535, 'INVALID_TYPE'))
UNION ALL
SELECT 'ENUM_MSTX_EVENT_TYPE', * FROM (VALUES
    (0, 'marker'), (1, 'push/pop'), (2, 'start/end'), (3, 'marker_ex'));

-- For any vendor: a frame of an operator's call chain as it was written, "train.py(12): forward".
CREATE TABLE chain_frame (
    callsite_id INTEGER PRIMARY KEY REFERENCES callsite,
    text_id INTEGER REFERENCES string
);
