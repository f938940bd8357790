"""Criteria on data flow: what the text allows (`associations`) and what a run does (`tracking`)."""
