"""What the Lab draws."""
