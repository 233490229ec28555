-- Inherits column comments from: reference_release
CREATE OR REPLACE VIEW reference_releases AS
SELECT release_id, source, content, name, is_current, is_method, size, file_name, loaded_at, hierarchy
FROM reference_release;

COMMENT ON VIEW reference_releases IS 'Every loaded release.';
