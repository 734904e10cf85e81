"""The experiments of the five sources, each with its claims set beside what it measures."""
