-- Inherits column comments from: failed_input
CREATE OR REPLACE VIEW failures AS
SELECT chain_id AS subject, 'chain' AS kind, reason, finished_at AS failed_at FROM chain WHERE status = 'failed'
UNION ALL
SELECT subject, 'input', reason, failed_at FROM failed_input;

COMMENT ON VIEW failures IS 'The chains that failed, and the files and sources that could not be used.';
COMMENT ON COLUMN failures.subject IS 'A chain''s id, a path or a URL.';
COMMENT ON COLUMN failures.kind IS 'chain or input.';
