"""Loops that score rows and update weights."""
