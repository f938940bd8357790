"""What Python has worked out about firing, kept as decision trees for the kernel to walk."""
