-- The limit keeps SQLite from dropping the order, or calling the function before it sorts.
SELECT 1 FROM (
    SELECT 0 AS is_incoming, from_id AS span_id, to_id AS other_id, kind_id FROM span_link
    UNION ALL
    SELECT 1, to_id, from_id, kind_id FROM span_link
    ORDER BY 2 LIMIT -1
)
WHERE visit_row(?1, is_incoming, span_id, other_id, kind_id);
