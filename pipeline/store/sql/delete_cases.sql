DELETE FROM review_case
USING unnest(CAST(:chain_ids AS text[]), CAST(:methods AS text[]), CAST(:references AS text[]))
    AS deleted (chain_id, method, reference)
WHERE review_case.chain_id = ANY (CAST(:chain_ids AS text[]))
  AND (review_case.chain_id, review_case.method, review_case.reference)
      = (deleted.chain_id, deleted.method, deleted.reference)
