"""Replaying what a file of traces says, to tell which of them are legal."""
