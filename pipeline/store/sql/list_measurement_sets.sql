-- The same counts as grouping the view `solubility_labels` by state, without a subquery for each measurement.
SELECT source, file_name, loaded_at, counts.*
FROM label_set, LATERAL (
    SELECT count(*) AS values,
           count(*) FILTER (WHERE is_linked) AS linked,
           count(*) FILTER (WHERE coalesce(NOT is_linked, protein IS NULL AND b_number IN (SELECT b_number FROM b_number))) AS ambiguous
    FROM solubility_label AS label
    LEFT JOIN (
        SELECT line, bool_or(doubt IS NULL) AS is_linked FROM visible.solubility_link
        WHERE source = label_set.source GROUP BY line
    ) AS links USING (line)
    WHERE label.source = label_set.source
) AS counts
ORDER BY source
