"""The inputs of ingestion: directories, archives, lists of ids and downloads."""
