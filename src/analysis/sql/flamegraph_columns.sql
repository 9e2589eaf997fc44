-- Perfetto v25's columns. The hidden ones and upid_group are the table's arguments.
CREATE TABLE flamegraph (
    id INTEGER, type TEXT,
    ts INTEGER HIDDEN, upid INTEGER HIDDEN, profile_type TEXT HIDDEN, focus_str TEXT HIDDEN,
    depth INTEGER, name TEXT, map_name TEXT,
    count INTEGER, cumulative_count INTEGER, size INTEGER, cumulative_size INTEGER,
    alloc_count INTEGER, cumulative_alloc_count INTEGER,
    alloc_size INTEGER, cumulative_alloc_size INTEGER,
    parent_id INTEGER, source_file TEXT, line_number INTEGER, upid_group TEXT
);
