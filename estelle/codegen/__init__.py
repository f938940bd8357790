"""From the model to Python functions, one for each part of each transition."""
