"""Names, types and static rules: a syntax tree to extended finite state machines."""
