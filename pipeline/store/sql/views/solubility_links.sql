-- Inherits column comments from: solubility_label, chain, solubility_link
CREATE OR REPLACE VIEW solubility_links AS
SELECT source, line, value, unit, chain_id, linked_by, doubt
FROM solubility_link JOIN solubility_label USING (source, line);

COMMENT ON VIEW solubility_links IS 'Each chain that a measured solubility may belong to.';
