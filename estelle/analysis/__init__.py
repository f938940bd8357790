"""What a specification's text reads, writes, compares and can reach, found without running it."""
