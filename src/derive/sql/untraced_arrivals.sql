-- For each collective and each rank without a trace that it recorded waits for: how long after its
-- start that rank came. It had come when the first wait for it ended, unless data was flowing by then.
WITH step AS (
    SELECT collective_number AS number, is_wait, span.id, span.ts + span.dur AS end_ts,
           iif(from_rank = source.rank, to_rank, from_rank) AS peer,
           min(iif(is_wait, NULL, span.id)) OVER (PARTITION BY collective_number) AS first_data
    FROM transfer
    CROSS JOIN device_work work USING (span_id)
    CROSS JOIN span ON span.id = work.span_id
    CROSS JOIN device ON device.id = work.device_id
    CROSS JOIN source ON source.id = device.source_id
    WHERE from_rank != to_rank AND source.rank IN (from_rank, to_rank)
      AND (is_wait OR work.bytes > 0) AND span.dur >= 0
),
heard AS (
    SELECT number, peer, min(end_ts) AS ts
    FROM step
    WHERE is_wait AND (first_data IS NULL OR id < first_data)
      AND peer NOT IN (SELECT rank FROM source WHERE rank NOT NULL)
    GROUP BY number, peer
)
SELECT span.id, heard.ts - span.ts, heard.peer
FROM collective CROSS JOIN heard USING (number) CROSS JOIN span ON span.id = collective.span_id
WHERE number NOT NULL;
