"""The PostgreSQL server, connections and locks."""
