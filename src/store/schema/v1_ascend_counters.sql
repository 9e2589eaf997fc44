-- Format version 1: Ascend's counters. Those of other sources come from the lanes that
-- trace_view.json has for them, and from allocations.
--   type: 'app' or 'device' as a string's id, where the row is one of memory

-- The readings of other sources' devices.
--   name: of the lane
--   turn: tells apart readings of one lane at one time
CREATE VIEW ascend_reading AS
SELECT
    lane_name AS name, ts + to_unix AS timestampNs, deviceId, value, source_id, rank,
    row_number() OVER (PARTITION BY lane_id, ts ORDER BY reading.id) AS turn
FROM reading CROSS JOIN ascend_lane USING (lane_id)
WHERE NOT is_kept AND deviceId IS NOT NULL;

-- The memory in use on a device.
CREATE VIEW NPU_MEM AS
SELECT
    (SELECT string_id FROM ascend_string
     WHERE ascend_string.source_id = kept.source_id AND number = kept.type) AS type,
    ddr, hbm, timestampNs, deviceId, rank
FROM ascend_kept_memory kept CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT
    (SELECT id FROM string WHERE value = 'app'), 0, coalesce(reserved, in_use), ts + to_unix,
    (SELECT number FROM device WHERE device.id = device_id), rank
FROM device_allocation CROSS JOIN ascend_origin USING (source_id)
WHERE NOT is_kept AND device_id IS NOT NULL AND coalesce(reserved, in_use) IS NOT NULL
UNION ALL
SELECT
    (SELECT id FROM string
     WHERE string.value = CASE WHEN name GLOB 'APP*' THEN 'app' ELSE 'device' END),
    CAST(round(max(CASE WHEN name GLOB '*DDR' THEN value END) * 1024) AS INTEGER),
    CAST(round(max(CASE WHEN name GLOB '*HBM' THEN value END) * 1024) AS INTEGER),
    timestampNs, deviceId, rank
FROM ascend_reading WHERE name IN ('APP/DDR', 'APP/HBM', 'Device/DDR', 'Device/HBM')
GROUP BY source_id, deviceId, timestampNs, turn, name GLOB 'APP*';

-- AICORE_FREQ with the column of newer files.
CREATE VIEW ascend_frequency AS
SELECT
    deviceId, timestampNs, freq,
    (SELECT string_id FROM ascend_string
     WHERE ascend_string.source_id = kept.source_id AND number = kept.type) AS type,
    ddr, hbm, dieId, rank
FROM ascend_kept_frequency kept CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT deviceId, timestampNs, value, NULL, NULL, NULL, NULL, rank
FROM ascend_reading WHERE name GLOB 'AI Core Freq*';

-- The changes of a device's clock.
CREATE VIEW AICORE_FREQ AS
SELECT deviceId, timestampNs, freq, type, ddr, hbm, rank FROM ascend_frequency;

-- The load of a device's other engines.
CREATE VIEW ACC_PMU AS
SELECT accId, readBwLevel, writeBwLevel, readOstLevel, writeOstLevel, timestampNs, deviceId, rank
FROM ascend_kept_engine CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT
    CAST(substr(name, instr(name, ' ') + 1) AS INTEGER) AS accId,
    max(CASE WHEN name GLOB 'read_band*' THEN value END),
    max(CASE WHEN name GLOB 'write_band*' THEN value END),
    max(CASE WHEN name GLOB 'read_ost*' THEN value END),
    max(CASE WHEN name GLOB 'write_ost*' THEN value END),
    timestampNs, deviceId, rank
FROM ascend_reading
WHERE rtrim(name, '0123456789')
    IN ('read_bandwidth ', 'write_bandwidth ', 'write_band_width ', 'read_ost ', 'write_ost ')
GROUP BY source_id, deviceId, timestampNs, turn, accId;

-- The traffic within a chip.
CREATE VIEW SOC_BANDWIDTH_LEVEL AS
SELECT l2BufferBwLevel, mataBwLevel, timestampNs, deviceId, rank
FROM ascend_kept_soc CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT
    max(CASE name WHEN 'L2 Buffer Bw Level' THEN value END),
    max(CASE name WHEN 'Mata Bw Level' THEN value END),
    timestampNs, deviceId, rank
FROM ascend_reading WHERE name IN ('L2 Buffer Bw Level', 'Mata Bw Level')
GROUP BY source_id, deviceId, timestampNs, turn;

-- The traffic between chips.
CREATE VIEW HCCS AS
SELECT
    deviceId, timestampNs, txThroughput, rxThroughput,
    (SELECT string_id FROM ascend_string
     WHERE ascend_string.source_id = kept.source_id AND number = kept.type) AS type,
    ddr, hbm, rank
FROM ascend_kept_hccs kept CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT
    deviceId, timestampNs,
    CAST(round(max(CASE name WHEN 'Tx' THEN value END) * 1048576) AS INTEGER),
    CAST(round(max(CASE name WHEN 'Rx' THEN value END) * 1048576) AS INTEGER),
    NULL, NULL, NULL, rank
FROM ascend_reading WHERE name IN ('Tx', 'Rx')
GROUP BY source_id, deviceId, timestampNs, turn;

-- The traffic between a device and its host.
CREATE VIEW PCIE AS
SELECT
    deviceId, timestampNs,
    txPostMin, txPostMax, txPostAvg, txNonpostMin, txNonpostMax, txNonpostAvg,
    txCplMin, txCplMax, txCplAvg, txNonpostLatencyMin, txNonpostLatencyMax, txNonpostLatencyAvg,
    rxPostMin, rxPostMax, rxPostAvg, rxNonpostMin, rxNonpostMax, rxNonpostAvg,
    rxCplMin, rxCplMax, rxCplAvg,
    (SELECT string_id FROM ascend_string
     WHERE ascend_string.source_id = kept.source_id AND number = kept.type) AS type,
    ddr, hbm, rank
FROM ascend_kept_pcie kept CROSS JOIN ascend_origin USING (source_id)
UNION ALL
SELECT
    deviceId, timestampNs,
    NULL, NULL,
    CAST(round(max(CASE name WHEN 'PCIe_post Tx' THEN value END) * 1048576) AS INTEGER),
    NULL, NULL,
    CAST(round(max(CASE name WHEN 'PCIe_nonpost Tx' THEN value END) * 1048576) AS INTEGER),
    NULL, NULL,
    CAST(round(max(CASE name WHEN 'PCIe_cpl Tx' THEN value END) * 1048576) AS INTEGER),
    NULL, NULL,
    CAST(round(max(CASE name WHEN 'PCIe_nonpost_latency Tx' THEN value END) * 1000) AS INTEGER),
    NULL, NULL,
    CAST(round(max(CASE name WHEN 'PCIe_post Rx' THEN value END) * 1048576) AS INTEGER),
    NULL, NULL,
    CAST(round(max(CASE name WHEN 'PCIe_nonpost Rx' THEN value END) * 1048576) AS INTEGER),
    NULL, NULL,
    CAST(round(max(CASE name WHEN 'PCIe_cpl Rx' THEN value END) * 1048576) AS INTEGER),
    NULL, NULL, NULL, rank
FROM ascend_reading WHERE name GLOB 'PCIe_*'
GROUP BY source_id, deviceId, timestampNs, turn;
