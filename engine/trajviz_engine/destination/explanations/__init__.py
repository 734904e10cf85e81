"""Destination inference, drawn."""
