"""Example specifications, as package data."""
