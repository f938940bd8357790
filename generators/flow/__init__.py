"""Data flow: what the text allows (`summaries`, `associations`) and what a run does (`tracking`)."""
