"""`regress`: which tests an edit of a specification concerns, and which are missing."""
