-- Inherits column comments from: entry_graph_feature_set
CREATE OR REPLACE VIEW entry_graph_features AS
SELECT * FROM entry_graph_feature_set;

COMMENT ON VIEW entry_graph_features IS 'The same for each entry''s chains together.';
