"""The datasets, the embeddings that ship, and the suite of tasks that is cut from them."""
