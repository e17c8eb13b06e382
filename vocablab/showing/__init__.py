"""From rows to tables, plots and verdicts. Nothing here needs a model."""
