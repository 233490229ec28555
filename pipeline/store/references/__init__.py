"""The stored releases of references and tools."""
