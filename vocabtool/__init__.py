"""A classifier for a reader's own photos, and the `vocabscale` command."""
