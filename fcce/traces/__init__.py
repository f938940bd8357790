"""Replaying what a file of traces says: which are legal, and what they cover."""
