"""Step 2: frozen encoders that turn photos and names into embeddings."""
