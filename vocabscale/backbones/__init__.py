"""Frozen encoders that turn photos and names into embeddings."""
