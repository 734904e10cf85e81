"""What the Search view shows."""
