"""Step 4: figures computed from scores alone. Accuracies are percentages; a tie is wrong."""
