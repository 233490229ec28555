-- Inherits column comments from: reference_class_name, reference_release
CREATE OR REPLACE VIEW classifications AS
SELECT source, classification, class_name.name, hierarchy
FROM reference_class_name AS class_name
JOIN reference_release USING (release_id)
WHERE is_current;

COMMENT ON VIEW classifications IS 'The names of the references'' classes, folds, superfamilies and families.';
