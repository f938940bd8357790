"""What an edit of a specification changed, and which tests that concerns."""
