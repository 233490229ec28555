-- The rules that link a measurement to a chain. The planner inlines this function, and each branch can be followed
-- by an index from the label or from the chain.
CREATE FUNCTION find_solubility_links() RETURNS SETOF solubility_link LANGUAGE sql STABLE AS $$
WITH label AS NOT MATERIALIZED (
    SELECT *, CASE WHEN accession IS NULL THEN 'B number' ELSE 'UniProt' END AS protein_from FROM solubility_label
), sifts AS NOT MATERIALIZED (
    SELECT * FROM uniprot_segment
    WHERE release_id = (SELECT release_id FROM reference_release WHERE is_current AND content = 'uniprot')
)
SELECT source, line, chain_id, 'chain id', NULL
FROM label JOIN chain ON chain_id = structure
UNION ALL
SELECT source, line, chain_id, 'entry id', CASE WHEN (
    SELECT min(sequence_key) <> max(sequence_key) FROM chain AS sibling WHERE sibling.entry_id = structure
) THEN 'its entry has chains that differ; name one' END
FROM label JOIN chain ON entry_id = structure
UNION ALL
SELECT source, line, chain_id, 'sequence', NULL
FROM label JOIN chain USING (sequence_key)
UNION ALL
SELECT source, line, chain_id, protein_from, NULL
FROM label JOIN chain ON chain_id = 'AF-' || protein || '-F1_A' AND protein = substr(left(chain_id, -5), 4)
UNION ALL
SELECT source, line, chain_id, protein_from, (
    SELECT CASE
        WHEN bool_or(segment.accession <> protein) THEN 'the chain is a fusion with another protein'
        WHEN max(uniprot_end) - min(uniprot_start) + 1 < 0.7 * (
            SELECT max(uniprot_end) FROM sifts AS any_segment WHERE any_segment.accession = protein
        ) THEN 'the chain is only a part of the protein'
    END
    FROM sifts AS segment WHERE segment.chain_id = mapped.chain_id
)
FROM (
    SELECT DISTINCT source, line, protein, protein_from, chain_id
    FROM label JOIN sifts ON sifts.accession = protein JOIN chain USING (chain_id) JOIN entry USING (entry_id)
    WHERE is_wwpdb
) AS mapped
$$;

-- Recomputes the links of `chain_ids`, and of all chains of those `entry_ids` that a label names, since such a link
-- depends on the entry's other chains. The plan is cached, so it must use indexes even if the tables are still small.
CREATE FUNCTION refresh_solubility_links(chain_ids text[], entry_ids text[]) RETURNS void LANGUAGE plpgsql
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    refreshed_id text;
BEGIN
    IF chain_ids IS NULL AND entry_ids IS NULL THEN
        RETURN;
    END IF;
    PERFORM lock_solubility_links();
    IF NOT EXISTS (SELECT FROM label_set) THEN
        RETURN;
    END IF;
    FOR refreshed_id IN
        SELECT unnest(chain_ids)
        UNION
        SELECT chain_id FROM chain WHERE entry_id = ANY (ARRAY(
            SELECT id FROM unnest(entry_ids) AS id, LATERAL (SELECT FROM solubility_label WHERE structure = id LIMIT 1) AS label
        ))
    LOOP
        DELETE FROM solubility_link WHERE chain_id = refreshed_id;
        INSERT INTO solubility_link SELECT * FROM find_solubility_links() WHERE chain_id = refreshed_id
        ON CONFLICT DO NOTHING;
    END LOOP;
END
$$;

-- Lock.REFERENCES in shared mode, which ingestion holds already. Changing labels or SIFTS takes it exclusively, so
-- whichever transaction comes second sees the other's rows.
CREATE FUNCTION lock_solubility_links() RETURNS void LANGUAGE sql AS $$
SELECT pg_advisory_xact_lock_shared(x'43484F50'::integer, 3)
$$;

CREATE FUNCTION update_solubility_links() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_WHEN = 'BEFORE' THEN  -- before any row lock, to avoid a deadlock with a load of labels
        PERFORM lock_solubility_links();
    ELSIF TG_TABLE_NAME = 'entry' THEN
        PERFORM refresh_solubility_links(array_agg(chain_id), NULL) FROM chain WHERE entry_id = NEW.entry_id;
    ELSIF TG_OP = 'INSERT' THEN
        PERFORM refresh_solubility_links(array_agg(chain_id), array_agg(DISTINCT entry_id)) FROM new_chains;
    ELSIF TG_OP = 'DELETE' THEN
        PERFORM refresh_solubility_links(NULL, array_agg(DISTINCT entry_id)) FROM old_chains;
    ELSE
        PERFORM refresh_solubility_links(array_agg(chain_id), array_agg(DISTINCT entry_id)) FROM (
            SELECT chain_id, entry_id
            FROM (
                SELECT chain_id, entry_id, sequence_key FROM old_chains
                UNION ALL
                SELECT chain_id, entry_id, sequence_key FROM new_chains
            ) AS versions
            GROUP BY chain_id, entry_id, sequence_key HAVING count(*) = 1
        ) AS changed;
    END IF;
    RETURN NULL;
END
$$;

-- Statement-level triggers run after the foreign keys have cascaded a rename.
CREATE TRIGGER solubility_links_before_change BEFORE INSERT OR DELETE OR UPDATE OF chain_id, entry_id, sequence_key ON chain
EXECUTE FUNCTION update_solubility_links();
CREATE TRIGGER solubility_links_after_insert AFTER INSERT ON chain REFERENCING NEW TABLE AS new_chains
EXECUTE FUNCTION update_solubility_links();
CREATE TRIGGER solubility_links_after_update AFTER UPDATE ON chain REFERENCING OLD TABLE AS old_chains NEW TABLE AS new_chains
EXECUTE FUNCTION update_solubility_links();
CREATE TRIGGER solubility_links_after_delete AFTER DELETE ON chain REFERENCING OLD TABLE AS old_chains
EXECUTE FUNCTION update_solubility_links();
CREATE TRIGGER solubility_links_after_update AFTER UPDATE OF is_wwpdb ON entry
FOR EACH ROW WHEN (OLD.is_wwpdb <> NEW.is_wwpdb) EXECUTE FUNCTION update_solubility_links();

INSERT INTO solubility_link SELECT * FROM find_solubility_links() ON CONFLICT DO NOTHING;
ANALYZE solubility_link;
