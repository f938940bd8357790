"""Choosing what a tester does next. Nothing here talks to an implementation."""
