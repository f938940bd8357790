"""The report page, and results as a notebook shows them."""
