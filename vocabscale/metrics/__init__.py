"""Figures computed from scores alone. Accuracies are percentages, and a tie is wrong."""
