"""Distance matrices as files."""
