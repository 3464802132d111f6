"""From the config of a claim to its verdict: its cells, their measurements, and the ledger."""
