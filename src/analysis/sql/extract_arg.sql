-- The function extract_arg. As in Perfetto, `extract_arg(arg_set_id, key)` is the value that `args`
-- has for them, or NULL: `SELECT name, extract_arg(arg_set_id, 'bytes') FROM slice`. It takes any
-- `label_set_id` too, and exists where the table-valued functions do.

SELECT label.value FROM main.label CROSS JOIN main.string ON string.id = key_id
WHERE set_id = ?1 AND string.value = ?2;
