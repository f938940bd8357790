"""What is derived from a graph. Internal: programs import `fcce`."""
