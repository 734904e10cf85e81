"""The figures of the Compare view."""
