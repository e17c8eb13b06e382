"""What users give and keep: folders of photos, label files and embeddings files."""
