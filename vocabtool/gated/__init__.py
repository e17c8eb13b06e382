"""The default method, with the margin and the penalty that it is given on held-out shots."""
