"""Step 1: photos and names, and the embeddings files made from them."""
