"""From a criterion's requirements to the sequences that meet them."""
