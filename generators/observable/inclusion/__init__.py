"""The compiled check that one specification can show all that another can."""
