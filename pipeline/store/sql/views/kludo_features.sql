-- Inherits column comments from: kludo_feature_set
CREATE OR REPLACE VIEW kludo_features AS
SELECT * FROM kludo_feature_set;

COMMENT ON VIEW kludo_features IS 'The 78 inputs of KluDo''s single- or multi-domain classifier.';
