-- Inherits column comments from: run
CREATE OR REPLACE VIEW runs AS
SELECT run_id, command, sources_file, program_version, started_at, finished_at, failure_count FROM run;

COMMENT ON VIEW runs IS 'Every ingest, sync, retry, upload and rerun.';
