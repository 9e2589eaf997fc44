-- What hosts sent, received and did together, with the start of the call that waited for each.
SELECT device.source_id, wait_ts, 0, span_id, work.launch_id, span.name_id, operation_id,
       (SELECT meeting FROM collective_meeting WHERE span_id = span.id), work.bytes,
       peer = (SELECT rank FROM source WHERE source.id = device.source_id)
FROM host_collective work
CROSS JOIN span ON span.id = work.span_id
CROSS JOIN device ON device.id = work.device_id;
