"""Two versions of a specification side by side, and what each change between them does."""
