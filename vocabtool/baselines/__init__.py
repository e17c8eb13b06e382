"""Two published few-shot methods that `tune` offers beside its own."""
