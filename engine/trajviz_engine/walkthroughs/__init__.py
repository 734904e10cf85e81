"""Explanations of the methods that are not measures: normal forms and representations."""
