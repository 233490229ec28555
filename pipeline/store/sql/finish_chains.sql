-- A chain is done if any method has an answer for it, and skipped if all refuse it.
UPDATE chain
SET finished_at = now(), (status, reason) = (
    SELECT CASE WHEN bool_or(refusal IS NULL) THEN 'done' ELSE 'skipped' END,
           CASE WHEN NOT bool_or(refusal IS NULL) THEN string_agg(DISTINCT refusal, '; ') END
    FROM assignment
    WHERE assignment.chain_id = chain.chain_id
)
WHERE chain_id = ANY (CAST(:chain_ids AS text[]))
RETURNING chain_id, status, reason
