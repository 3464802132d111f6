"""The `leaderboard` kind of study, and its figures."""

LOW_ERROR = 0.01
"""The standardised squared error under which an average counts as accurate."""
