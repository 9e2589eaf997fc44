-- Format version 1: ranks. What tare works out from the collectives of all sources. It also sets
-- each source's `clock_offset_ns` from them.

-- The parts that two or more devices had in one collective have the same meeting.
CREATE TABLE collective_meeting (
    span_id INTEGER PRIMARY KEY REFERENCES collective,
    meeting INTEGER NOT NULL                    -- a number that no other collective has
);
