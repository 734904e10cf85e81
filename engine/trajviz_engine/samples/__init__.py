"""The built-in datasets: one real, three generated."""
