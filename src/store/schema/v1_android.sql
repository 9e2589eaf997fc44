-- Format version 1: Android. What only its traces tell, and Perfetto v25's views of that; see
-- docs/perfetto-payloads.md.

-- An installed package.
--   name, uid, version_code: as the package manager has them
CREATE TABLE android_package (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES source,
    name TEXT,
    uid INTEGER NOT NULL,
    is_debuggable INTEGER NOT NULL,             -- 1 if it is
    is_profileable INTEGER NOT NULL,            -- from the shell
    version_code INTEGER NOT NULL
);

-- Each `android_package`.
CREATE VIEW package_list AS
SELECT id, 'package_list' AS type, name AS package_name, uid, is_debuggable AS debuggable,
       is_profileable AS profileable_from_shell, version_code
FROM android_package;

-- Memory that Vulkan allocated, bound or freed. What the event does not say is NULL.
--   device, device_memory, object_handle: Vulkan's handles
--   memory_type, heap: Vulkan's indexes
--   address, size: of the memory, in bytes
CREATE TABLE vulkan_memory_event (
    id INTEGER PRIMARY KEY,
    origin TEXT,                                -- 'DRIVER', 'GPU_BUFFER' and others
    operation TEXT,                             -- 'CREATE', 'BIND' and others
    ts INTEGER NOT NULL,                        -- as the event has it, on no known clock
    process_id INTEGER REFERENCES os_process,
    device INTEGER,
    device_memory INTEGER,
    memory_type INTEGER,
    heap INTEGER,
    function_name TEXT,                         -- of the call
    object_handle INTEGER,
    address INTEGER,
    size INTEGER,
    scope TEXT,                                 -- of an allocation by the driver
    label_set_id INTEGER
);

-- Each `vulkan_memory_event`.
CREATE VIEW vulkan_memory_allocations AS
SELECT id, 'vulkan_memory_allocations' AS type, origin AS source, operation, ts AS timestamp,
       process_id AS upid, device, device_memory, memory_type, heap, function_name, object_handle,
       address AS memory_address, size AS memory_size, scope, label_set_id AS arg_set_id
FROM vulkan_memory_event;

-- The lanes of kind 'counter' that hold a GPU's counters.
CREATE TABLE gpu_lane (
    lane_id INTEGER PRIMARY KEY REFERENCES lane,
    description TEXT                            -- the driver's
);

-- A group that a GPU's counter is in.
--   group_number: from 0: unclassified, system, vertices, fragments, primitives, memory, compute
CREATE TABLE gpu_lane_group (
    id INTEGER PRIMARY KEY,
    lane_id INTEGER NOT NULL REFERENCES gpu_lane,
    group_number INTEGER NOT NULL
);

-- Each `gpu_lane`.
--   gpu_id: always 0
CREATE VIEW gpu_counter_track AS
SELECT id, 'gpu_counter_track' AS type, name, 0 AS gpu_id, description, unit
FROM gpu_lane CROSS JOIN lane ON lane.id = lane_id;

-- Each `gpu_lane_group`.
CREATE VIEW gpu_counter_group AS
SELECT id, 'gpu_counter_group' AS type, group_number AS group_id, lane_id AS track_id
FROM gpu_lane_group;
