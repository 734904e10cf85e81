"""Dialogs that preview their result on a map."""
