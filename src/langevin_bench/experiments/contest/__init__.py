"""The entries of the leaderboard: samplers that spend one budget of oracle calls, and their ranking."""
