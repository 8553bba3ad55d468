"""Cross-validation folds."""
