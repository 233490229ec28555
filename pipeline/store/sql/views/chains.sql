-- Inherits column comments from: chain, entry, chain_annotation, obsolete_entry, chain_structure
CREATE OR REPLACE VIEW chains AS
SELECT chain_id, length, status, reason, chain.entry_id, author_chain, title, experimental_method, sequence,
       secondary_structure, model_count, source_file, checksum,
       is_predicted, obsolete.entry_id IS NOT NULL AS is_obsolete, successors, is_withdrawn, is_official, finished_at,
       full_sequence, label_seq_ids, residue_labels, is_wwpdb
FROM chain
LEFT JOIN entry USING (entry_id)
LEFT JOIN chain_annotation USING (chain_id)
LEFT JOIN chain_structure USING (chain_id)
LEFT JOIN obsolete_entry AS obsolete ON obsolete.entry_id = chain.entry_id AND is_wwpdb
    AND release_id = (SELECT release_id FROM reference_release WHERE is_current AND content = 'obsolete');

COMMENT ON VIEW chains IS 'Every ingested protein chain.';
COMMENT ON COLUMN chains.is_obsolete IS 'Whether the wwPDB has removed its entry.';
COMMENT ON COLUMN chains.successors IS 'The entries that replaced its entry. Null unless that is obsolete.';
