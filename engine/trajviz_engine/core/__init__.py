"""The data layout, and what every method shares: parameters, progress, figures and errors."""
