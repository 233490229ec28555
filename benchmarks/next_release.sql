-- CATH's current release again, but one chain in %(one_in)s has each domain start a residue later.
WITH old AS (SELECT * FROM reference_release WHERE is_current AND (source, content) = ('cath', 'domains')),
new AS (
    INSERT INTO reference_release (source, name, file_name, checksum, is_current, size)
    SELECT source, name || '+', file_name, md5(checksum || %(one_in)s), false, size FROM old RETURNING release_id
)
INSERT INTO reference_domain (release_id, chain_id, name, ranges, classification, role, ordinal)
SELECT new.release_id, chain_id, domain.name,
       CASE WHEN hashtext(chain_id) %% %(one_in)s = 0 THEN coalesce((parts[1]::integer + 1) || parts[2], ranges) ELSE ranges END,
       classification, role, ordinal
FROM old JOIN reference_domain AS domain USING (release_id), new, regexp_match(ranges, '^(-?\d+)(.*)') AS parts;

ANALYZE reference_domain;
