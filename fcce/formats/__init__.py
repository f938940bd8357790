"""The files that fcce reads and writes."""

JSON_VERSION = 1
"""Of every object that `--json` prints."""
