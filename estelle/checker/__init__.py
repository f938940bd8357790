"""Names, types and static rules: from a syntax tree to the model."""
