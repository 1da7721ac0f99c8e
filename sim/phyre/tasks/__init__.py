"""Where tasks come from: the official archive, its folds, and puzzle files."""
