"""KluDo (Taheri-Ledari et al., BMC Bioinformatics 2022, 23:369)."""
