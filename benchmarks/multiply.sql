-- Copies every chain's rows under new ids, until there are about %(chains)s chains. Coordinates are omitted.
-- As in the PDB, a sequence recurs about four times, and a few recur in every copy.
CREATE TEMPORARY TABLE copies AS
SELECT number, 'copy' || number || '-' AS prefix
FROM generate_series(1, %(chains)s / (SELECT count(*) FROM chain)) AS number;

CREATE TEMPORARY TABLE entry_copies AS SELECT number, entry_id, prefix || entry_id AS copy_id FROM copies, entry;

-- One chain in twenty has a verdict.
CREATE TEMPORARY TABLE chain_copies AS
SELECT number, prefix, chain_id, prefix || chain_id AS copy_id, variant, variant <> sequence AS is_mutated,
       ('x' || left(md5(variant), 16))::bit(64)::bigint AS variant_key,
       hashtext(prefix || chain_id) %% 20 = 0 AS has_verdict
FROM copies, chain,
     translate(lpad((number / 4)::text, 3, '0'), '0123456789', 'ACDEFGHIKL') AS mutation,
     coalesce(CASE WHEN length > 20 AND hashtext(chain_id) %% 20 <> 0 THEN overlay(sequence PLACING mutation FROM 9) END, sequence) AS variant;

ANALYZE entry_copies, chain_copies;

-- Inserts one copy of each row of `target` for each copy of its chain, or of its entry if it has no chain_id.
-- `overrides` maps a column to the expression that replaces it, and `clauses` ends the statement.
CREATE PROCEDURE pg_temp.copy_rows(target regclass, overrides jsonb = '{}', clauses text = '') LANGUAGE plpgsql AS $$
DECLARE
    columns text[] = ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = target AND attnum > 0 AND NOT attisdropped ORDER BY attnum);
    subject text = CASE WHEN 'chain_id' = ANY (columns) THEN 'chain' ELSE 'entry' END;
    expressions text[] = ARRAY(
        SELECT coalesce(overrides ->> name, CASE name WHEN subject || '_id' THEN 'copy_id' ELSE 'original.' || quote_ident(name) END)
        FROM unnest(columns) AS name
    );
BEGIN
    EXECUTE format(
        'INSERT INTO %%1$s SELECT %%2$s FROM %%1$s AS original JOIN %%3$s_copies USING (%%3$s_id) %%4$s',
        target, array_to_string(expressions, ', '), subject, clauses
    );
END $$;

-- This precedes the other copies, so that it reads only the original choppings.
INSERT INTO verdict (chain_id, decision, note, account_id, input_checksum, basis, is_current)
SELECT copy_id, 'ambiguous', '', (SELECT min(account_id) FROM account), checksum, coalesce(basis, '{}'), true
FROM chain_copies
JOIN chain USING (chain_id)
LEFT JOIN (SELECT chain_id, jsonb_object_agg(source, chopping) AS basis FROM choppings WHERE rank = 1 GROUP BY 1) AS bases
    USING (chain_id)
WHERE has_verdict;

-- The corpus has no titles, so each entry takes a common phrase and a superfamily's name.
CALL pg_temp.copy_rows('entry', jsonb_build_object(
    'is_wwpdb', 'false',
    'title', $$'Crystal structure of a protein with ' || names[1 + abs(hashtext(copy_id)) %% cardinality(names)]$$
), ', (SELECT array_agg(name) AS names FROM classifications) AS class_names');

CALL pg_temp.copy_rows('chain', jsonb_build_object(
    'entry_id', 'prefix || entry_id',
    'sequence', 'variant',
    'sequence_key', 'variant_key',
    'finished_at', $$finished_at - number * interval '1 hour'$$
));

INSERT INTO sequence SELECT DISTINCT ON (variant_key) variant_key, variant FROM chain_copies ON CONFLICT DO NOTHING;

CALL pg_temp.copy_rows('chain_structure', jsonb_build_object('atoms', $$''$$));
CALL pg_temp.copy_rows('chain_annotation');
CALL pg_temp.copy_rows('kludo_feature_set');
CALL pg_temp.copy_rows('solubility_prediction');
CALL pg_temp.copy_rows('graph_feature_set');
CALL pg_temp.copy_rows('entry_graph_feature_set');
CALL pg_temp.copy_rows('assignment');
CALL pg_temp.copy_rows('candidate');
CALL pg_temp.copy_rows('reference_placement');
CALL pg_temp.copy_rows('reference_domain');
CALL pg_temp.copy_rows('solubility_link', '{}', $$WHERE linked_by = 'sequence' AND NOT is_mutated$$);

-- Ranks and overlaps are perturbed, so that identical chains are not adjacent, and a page holds different chains.
CALL pg_temp.copy_rows('review_case', jsonb_build_object(
    'sequence_key', 'variant_key',
    'overlap', 'overlap * (1 - random() / 20)',
    'place', $$place + CASE WHEN kind <> 'correct' THEN 21 * (random() * 2)::integer + random()::integer ELSE 0 END$$,
    'review', $$CASE WHEN has_verdict THEN 'ambiguous' ELSE 'none' END$$
), 'ORDER BY number, chain_id');

UPDATE case_tally SET chains = chains * (1 + (SELECT count(*) FROM copies));
UPDATE run SET new_chains = new_chains * (1 + (SELECT count(*) FROM copies));
