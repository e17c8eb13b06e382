"""Fitting methods to tasks, searching their settings, and storing the results as rows."""
