-- Inherits column comments from: verdict_history
CREATE OR REPLACE VIEW verdicts AS
SELECT verdict_id, chain_id, decision, source, num_domains, chopping, note, curator, decided_at, copied_from,
       basis_changed, changes, basis, origin_verdict_id, is_confirmation
FROM verdict_history
WHERE is_current AND decision <> 'withdrawn';

COMMENT ON VIEW verdicts IS 'The verdict that stands on each chain that has one.';
