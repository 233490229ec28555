"""Twenty wwPDB entries, with their published domains and solubilities. README.md gives the credits."""

from pathlib import Path

STRUCTURES = Path(__file__).resolve().with_name("structures")
DOMAINS = Path(__file__).with_name("domains.tsv")
SOLUBILITIES = Path(__file__).with_name("solubility.tsv")
