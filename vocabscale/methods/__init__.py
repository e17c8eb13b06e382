"""Methods that turn a few labelled embeddings into a scorer, and what they share."""
