"""The saved classifier, and tuning, updating and checking it."""
