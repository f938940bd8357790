"""How large a specification may be. Past any of these it is refused with a diagnostic."""

SOURCE_CHARACTERS = 100_000_000
NESTING = 400
"""Levels of bodies, routines, statements, expressions and types, counted together."""
PARSER_STACK = 10 * NESTING
"""Unfinished symbols. No level of nesting holds ten."""
PYTHON_FRAMES = 25 * NESTING
"""The recursion limit under which a tree of the greatest depth can be walked."""
CELLS = 1_000_000
"""Scalars in one type, in one module's variables, or in one block's."""
COMBINATIONS = 1_000_000
"""Values that the `any` clauses of one transition take together."""
LISTED_CHOICES = 100_000
"""An `any` variable with more values is always solved for, and does not count among the combinations."""
SET_MEMBERS = 65_536
CASE_LABELS = 4_096
"""Values that ranges may bring one `case` to."""
NUMBER_CHARACTERS = 100
SYNTAX_ERRORS = 20
HINTS = 100
"""Errors after this many get no near name, since each search reads every name in scope."""
