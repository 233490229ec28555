"""The job queue's tasks, the worker, and one run of ingestion."""
