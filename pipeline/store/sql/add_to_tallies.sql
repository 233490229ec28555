-- Every writer locks the rows in this order, which prevents deadlocks.
INSERT INTO case_tally
SELECT * FROM jsonb_populate_recordset(CAST(NULL AS case_tally), CAST(:changes AS jsonb))
ORDER BY method, reference, superfamily, kind, method_domains, reference_domains, qualifiers, method_versions, is_upload
ON CONFLICT ON CONSTRAINT case_tally_pkey DO UPDATE SET chains = case_tally.chains + excluded.chains
