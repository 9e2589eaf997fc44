-- The columns of the tables that a merge copies, with the table whose ids each holds. The rest are
-- the same in every profile, or are worked out again.
WITH RECURSIVE reference (owner, name, target) AS (
    SELECT tables.name, keys."from", keys."table"
    FROM sqlite_master tables, pragma_foreign_key_list(tables.name) keys
    WHERE tables.type = 'table'
),
-- A side table's key is the id of the row that it says more about, which may be in another one.
side_table (name, target) AS (
    SELECT owner, target FROM reference
    WHERE name = (SELECT group_concat(name) FROM pragma_table_info(owner) WHERE pk)
),
followed (owner, name, target) AS (
    SELECT * FROM reference
    UNION
    SELECT owner, followed.name, side_table.target
    FROM followed JOIN side_table ON side_table.name = followed.target
)
SELECT
    tables.name, columns.name,
    columns.pk = 1 AND columns.name = 'id',
    (SELECT target FROM followed
     WHERE owner = tables.name AND name = columns.name
       AND target NOT IN (SELECT name FROM side_table))
FROM sqlite_master tables, pragma_table_info(tables.name) columns
WHERE tables.type = 'table'
  AND tables.name NOT GLOB 'enum_*' AND tables.name NOT GLOB 'cache_*'
  AND tables.name NOT GLOB 'sqlite_*'
  AND tables.name NOT IN ('collective_meeting', 'device_band', 'device_total', 'causal_prediction')
ORDER BY tables.rowid, columns.cid;
