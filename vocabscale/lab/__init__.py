"""Step 5: what the notebooks call: presets, experiments, tables and plots."""
