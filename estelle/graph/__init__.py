"""Directed graphs as arrays, with their searches and components. Nothing here knows of Estelle."""
