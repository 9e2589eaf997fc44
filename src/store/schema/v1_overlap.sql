-- Format version 1: overlap. How each device's time divides, which tare works out from
-- `device_work`.

-- What a device does. Communication is exposed while nothing is computed.
CREATE TABLE enum_band_kind (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_band_kind VALUES
    (0, 'computing'), (1, 'communication'), (2, 'exposed communication'), (3, 'free');

-- A longest stretch of one kind. Those of a device and kind are in order of time.
CREATE TABLE device_band (
    id INTEGER PRIMARY KEY,
    device_id INTEGER NOT NULL REFERENCES device,
    ts INTEGER NOT NULL,
    dur INTEGER NOT NULL,
    kind INTEGER NOT NULL REFERENCES enum_band_kind
);

-- The sums of the bands. The window runs from the first computing or communication to the last, and
-- the wide one over all tasks but bookkeeping too. A device with no such task has no row.
--   start_ts, end_ts, wide_start_ts, wide_end_ts: the ends of the window, and of the wide one
--   computing_ns, communication_ns, exposed_communication_ns: the bands of each kind
CREATE TABLE device_total (
    device_id INTEGER PRIMARY KEY REFERENCES device,
    start_ts INTEGER,
    end_ts INTEGER,
    wide_start_ts INTEGER NOT NULL,
    wide_end_ts INTEGER NOT NULL,
    computing_ns INTEGER NOT NULL,
    communication_ns INTEGER NOT NULL,
    exposed_communication_ns INTEGER NOT NULL,
    busy_ns INTEGER NOT NULL                    -- with any work of the wide window, copies too
);

-- How the time of each device divides; see docs/accelerators.md.
--   free_ns, free_wide_ns: with neither computing nor communication, in the window and in the wide
--     one
--   span_ns: the length of the window
--   idle_ns: with no work at all, in the wide window
CREATE VIEW device_overlap AS
SELECT
    source.rank, device.number AS device, computing_ns, communication_ns, exposed_communication_ns,
    coalesce(total.end_ts - total.start_ts, 0) - computing_ns - exposed_communication_ns AS free_ns,
    wide_end_ts - wide_start_ts - computing_ns - exposed_communication_ns
        AS free_wide_ns,
    coalesce(total.end_ts - total.start_ts, 0) AS span_ns,
    wide_end_ts - wide_start_ts - busy_ns AS idle_ns,
    device.source_id
FROM device_total total
JOIN device ON device.id = total.device_id
JOIN source ON source.id = device.source_id;
