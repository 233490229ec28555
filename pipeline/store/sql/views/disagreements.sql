-- Inherits column comments from: comparisons
CREATE OR REPLACE VIEW disagreements AS
SELECT * FROM comparisons WHERE kind <> 'correct';

COMMENT ON VIEW disagreements IS 'The comparisons that are not correct.';
