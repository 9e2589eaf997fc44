-- Format version 1: heap graphs. Perfetto v25's views of them come last. Sizes are bytes. See
-- docs/heap-graph.md.
--   deobfuscated_name, deobfuscated_field_name: the name before obfuscation, where a trace tells it
--   objects: how many there are

-- The objects of one process at one moment.
--   first_*_id, end_*_id: its rows lie from the first id to before the end, among those of any
--     interleaved graph
CREATE TABLE graph (
    id INTEGER PRIMARY KEY,
    process_id INTEGER NOT NULL REFERENCES os_process,
    ts INTEGER NOT NULL,
    is_native INTEGER NOT NULL,                 -- no collector frees what is unreachable
    is_cut_short INTEGER NOT NULL,              -- 1 if its input ended early
    first_object_id INTEGER NOT NULL,
    end_object_id INTEGER NOT NULL,
    first_reference_id INTEGER NOT NULL,
    end_reference_id INTEGER NOT NULL
);

-- A class of one graph, or in a native heap a place that allocates.
CREATE TABLE graph_class (
    id INTEGER PRIMARY KEY,
    graph_id INTEGER NOT NULL REFERENCES graph,
    name TEXT,                                  -- NULL: named after its callsite
    deobfuscated_name TEXT,
    location TEXT,                              -- the file that it was loaded from
    superclass_id INTEGER REFERENCES graph_class,
    loader_id INTEGER REFERENCES graph_object,
    callsite_id INTEGER REFERENCES callsite,    -- if the class is an allocation site
    kind INTEGER NOT NULL REFERENCES enum_graph_kind
);

-- A field of a class.
CREATE TABLE graph_field (
    id INTEGER PRIMARY KEY,
    name TEXT,                                  -- 'Class.field'
    type_name TEXT,                             -- as it is declared
    deobfuscated_name TEXT
);

-- An object or a block. Its size is `self_size` + `native_size`. The referent of a soft, weak,
-- finalizer or phantom reference is not held by it. What no root holds is analysed as if each
-- definitely lost object were a root, and keeps nothing else alive.
CREATE TABLE graph_object (
    id INTEGER PRIMARY KEY,
    graph_id INTEGER NOT NULL REFERENCES graph,
    class_id INTEGER NOT NULL REFERENCES graph_class,
    address INTEGER NOT NULL,                   -- or its id in the dump
    self_size INTEGER NOT NULL,                 -- -1 if unknown
    native_size INTEGER NOT NULL,               -- what it owns outside the Java heap
    reference_set_id INTEGER,                   -- its first reference
    root_distance INTEGER NOT NULL,             -- as Perfetto v25 has it; -1 if unreachable
    fate INTEGER NOT NULL REFERENCES enum_graph_fate,
    dominator_id INTEGER REFERENCES graph_object, -- the nearest object on every path to it
    retained_size INTEGER NOT NULL,             -- of all that it dominates, and itself
    retained_objects INTEGER NOT NULL,          -- how many those are
    path_length INTEGER NOT NULL,               -- of a shortest path, in references
    path_reference_id INTEGER REFERENCES graph_reference, -- the last of that path
    shortcut_id INTEGER REFERENCES graph_object,  -- its object at length 100, if it is longer
    callsite_id INTEGER REFERENCES callsite     -- where it was allocated
);

-- A pointer from one object to another. Those of one owner are consecutive.
CREATE TABLE graph_reference (
    id INTEGER PRIMARY KEY,
    set_id INTEGER NOT NULL,                    -- the id of its owner's first reference
    owner_id INTEGER NOT NULL REFERENCES graph_object,
    owned_id INTEGER REFERENCES graph_object,   -- NULL for a null field
    field_id INTEGER REFERENCES graph_field,
    position INTEGER,                           -- an index in an array; native: an offset in bytes
    is_interior INTEGER NOT NULL                -- it points past the start of what it owns
);

-- The first root of an object, or the first that points at its start.
CREATE TABLE graph_root (
    object_id INTEGER PRIMARY KEY REFERENCES graph_object,
    type INTEGER NOT NULL REFERENCES enum_graph_root,
    is_interior INTEGER NOT NULL,               -- it points past the start of the object
    label TEXT                                  -- the variable or thread
);

-- The class histogram. An object that lies under another of its class and fate is retained once.
-- In a Java heap all that is lost counts as definitely lost here.
--   self_size, native_size, retained_size: the sums of those of `graph_object`
CREATE TABLE graph_class_total (
    class_id INTEGER NOT NULL REFERENCES graph_class,
    fate INTEGER NOT NULL REFERENCES enum_graph_fate,
    objects INTEGER NOT NULL,
    self_size INTEGER NOT NULL,
    native_size INTEGER NOT NULL,
    retained_size INTEGER NOT NULL,
    largest_object_id INTEGER NOT NULL REFERENCES graph_object, -- by retained size
    PRIMARY KEY (class_id, fate)
) WITHOUT ROWID;

-- The dominator tree, with siblings of one class and fate merged and repetition folded.
CREATE TABLE graph_branch (
    graph_id INTEGER NOT NULL REFERENCES graph,
    number INTEGER NOT NULL,                    -- from 0 in each graph
    parent_number INTEGER,                      -- smaller
    class_id INTEGER NOT NULL REFERENCES graph_class,
    fate INTEGER NOT NULL REFERENCES enum_graph_fate,
    objects INTEGER NOT NULL,
    size INTEGER NOT NULL,                      -- without its children
    PRIMARY KEY (graph_id, number)
) WITHOUT ROWID;

-- The 1,000 objects that retain most, of those that lie under no other of their class.
CREATE TABLE graph_holder (
    graph_id INTEGER NOT NULL REFERENCES graph,
    object_id INTEGER NOT NULL REFERENCES graph_object,
    PRIMARY KEY (graph_id, object_id)
) WITHOUT ROWID;

-- Whether an object can be reached, in Valgrind's words. Every path to what is possibly lost has an
-- interior pointer, and a definitely lost object leads to what is indirectly lost. In a Java heap
-- the last two are garbage, or held only weakly.
CREATE TABLE enum_graph_fate (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_graph_fate VALUES
    (0, 'reachable'),
    (1, 'possibly lost'),
    (2, 'definitely lost'),
    (3, 'indirectly lost');

-- The kinds of classes, in Perfetto's numbering.
CREATE TABLE enum_graph_kind (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_graph_kind VALUES
    (0, 'KIND_UNKNOWN'), (1, 'KIND_NORMAL'), (2, 'KIND_NOREFERENCES'), (3, 'KIND_STRING'),
    (4, 'KIND_ARRAY'), (5, 'KIND_CLASS'), (6, 'KIND_CLASSLOADER'), (7, 'KIND_DEXCACHE'),
    (8, 'KIND_SOFT_REFERENCE'), (9, 'KIND_WEAK_REFERENCE'), (10, 'KIND_FINALIZER_REFERENCE'),
    (11, 'KIND_PHANTOM_REFERENCE');

-- The kinds of roots: Perfetto's, and from 32 on those of native programs.
CREATE TABLE enum_graph_root (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO enum_graph_root VALUES
    (0, 'ROOT_UNKNOWN'), (1, 'ROOT_JNI_GLOBAL'), (2, 'ROOT_JNI_LOCAL'), (3, 'ROOT_JAVA_FRAME'),
    (4, 'ROOT_NATIVE_STACK'), (5, 'ROOT_STICKY_CLASS'), (6, 'ROOT_THREAD_BLOCK'),
    (7, 'ROOT_MONITOR_USED'), (8, 'ROOT_THREAD_OBJECT'), (9, 'ROOT_INTERNED_STRING'),
    (10, 'ROOT_FINALIZING'), (11, 'ROOT_DEBUGGER'), (12, 'ROOT_REFERENCE_CLEANUP'),
    (13, 'ROOT_VM_INTERNAL'), (14, 'ROOT_JNI_MONITOR'),
    (32, 'ROOT_GLOBAL'), (33, 'ROOT_STACK'), (34, 'ROOT_REGISTER'), (35, 'ROOT_THREAD_LOCAL'),
    (36, 'ROOT_MAPPING');

-- Each `graph_class`.
--   name: a stack is named after its innermost frame, as 'function:line'
--   kind: a name of `enum_graph_kind`
CREATE VIEW heap_graph_class AS
SELECT c.id, 'heap_graph_class' AS type,
       coalesce(c.name,
                (SELECT coalesce(string.value || coalesce(':' || nullif(symbol.line, 0), ''),
                                 printf('[%s+0x%x]', mapping.path, frame.rel_pc))
                 FROM callsite
                 JOIN frame ON frame.id = callsite.frame_id
                 JOIN mapping ON mapping.id = frame.mapping_id
                 LEFT JOIN symbol ON symbol.id = frame.symbol_set_id
                 LEFT JOIN string ON string.id = coalesce(symbol.name_id, frame.name_id)
                 WHERE callsite.id = c.callsite_id)) AS name,
       c.deobfuscated_name, c.location, c.superclass_id, c.loader_id AS classloader_id,
       (SELECT name FROM enum_graph_kind e WHERE e.id = c.kind) AS kind
FROM graph_class c;

-- Each `graph_object`. Perfetto leaves `root_distance` out of SELECT *, which a view cannot do.
--   graph_sample_ts: the moment of its graph
--   reachable: 1 if a root leads to it
--   root_type: of a root: a name of `enum_graph_root`
CREATE VIEW heap_graph_object AS
SELECT o.id, 'heap_graph_object' AS type,
       (SELECT process_id FROM graph WHERE graph.id = o.graph_id) AS upid,
       (SELECT ts FROM graph WHERE graph.id = o.graph_id) AS graph_sample_ts,
       o.self_size, o.native_size, o.reference_set_id, o.root_distance >= 0 AS reachable,
       o.class_id AS type_id,
       CASE o.root_distance WHEN 0 THEN
           (SELECT e.name FROM graph_root r JOIN enum_graph_root e ON e.id = r.type
            WHERE r.object_id = o.id) END AS root_type,
       o.root_distance
FROM graph_object o;

-- Each `graph_reference`.
--   field_name, field_type_name: of its `graph_field`; in a native heap the name is '+OFFSET'
CREATE VIEW heap_graph_reference AS
SELECT r.id, 'heap_graph_reference' AS type, r.set_id AS reference_set_id, r.owner_id, r.owned_id,
       coalesce((SELECT name FROM graph_field f WHERE f.id = r.field_id),
                (SELECT '+' || r.position FROM graph_object o JOIN graph ON graph.id = o.graph_id
                 WHERE o.id = r.owner_id AND graph.is_native)) AS field_name,
       (SELECT type_name FROM graph_field f WHERE f.id = r.field_id) AS field_type_name,
       (SELECT deobfuscated_name FROM graph_field f WHERE f.id = r.field_id)
           AS deobfuscated_field_name
FROM graph_reference r;
