"""What people look at: trees, graphs, architectures, state machines and message sequence charts."""
