"""The files that fcce reads and writes."""

SUITE_FORMATS = {
    "json": (".json",),
    "text": (".txt",),
    "mermaid": (".mmd", ".mermaid"),
    "csv": (".csv",),
    "pytest": (".py",),
}
"""Each with its suffixes. Only JSON can be read back."""
