"""Step 3: methods that turn a few labelled embeddings into a scorer. One method a file."""
