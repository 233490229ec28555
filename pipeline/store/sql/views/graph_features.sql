-- Inherits column comments from: graph_feature_set
CREATE OR REPLACE VIEW graph_features AS
SELECT * FROM graph_feature_set;

COMMENT ON VIEW graph_features IS 'The 15 features of each chain''s graph, with an edge from 4 to 8 Å.';
