-- Inherits column comments from: uniprot_segment
CREATE OR REPLACE VIEW uniprot_segments AS
SELECT chain_id, accession, uniprot_start, uniprot_end, seqres_start, seqres_end, first_label, last_label
FROM uniprot_segment
WHERE release_id = (SELECT release_id FROM reference_release WHERE is_current AND content = 'uniprot')
  -- A user's model whose name is a wwPDB id must not join with these rows.
  AND NOT EXISTS (
      SELECT FROM entry JOIN chain USING (entry_id)
      WHERE NOT is_wwpdb AND entry_id ~ '^([1-9][a-z0-9]{3}|pdb_[a-z0-9]{8})$' AND chain.chain_id = uniprot_segment.chain_id
  );

COMMENT ON VIEW uniprot_segments IS 'SIFTS''s mapping to UniProt, for chains ingested or not. It omits the ids of users'' models.';
