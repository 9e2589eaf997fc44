-- Table-valued functions. They exist in `tare query`, the viewer and the SQLite extension, and not
-- in the file. docs/reports.md has their rules.

-- A node of a flame graph, with Perfetto v25's columns. `experimental_flamegraph_nodes` is another
-- name for it. The hidden columns and `upid_group` are its arguments, which WHERE gives.
--   ts: the time, or the range of it
--   upid, upid_group: one process, or several as '1,2'
--   profile_type: 'perf', 'native' (heaps) or 'graph' (a heap graph)
--   focus_str: keeps the nodes whose name holds it, with those above and below them
--   depth: 0 at a root
--   name, map_name: the function or class, and its binary
--   count, size: samples, or live blocks and their bytes, of the node alone
--   alloc_count, alloc_size: the same for all that was allocated
--   cumulative_*: the same with all that is below it
--   parent_id: the id of the node above it
--   source_file, line_number: its place in the source
CREATE TABLE experimental_flamegraph (
    id INTEGER, type TEXT,
    ts INTEGER HIDDEN, upid INTEGER HIDDEN, profile_type TEXT HIDDEN, focus_str TEXT HIDDEN,
    depth INTEGER, name TEXT, map_name TEXT,
    count INTEGER, cumulative_count INTEGER, size INTEGER, cumulative_size INTEGER,
    alloc_count INTEGER, cumulative_alloc_count INTEGER,
    alloc_size INTEGER, cumulative_alloc_size INTEGER,
    parent_id INTEGER, source_file TEXT, line_number INTEGER, upid_group TEXT
);
