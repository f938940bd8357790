"""Runs tests against an implementation.

A `session` sends inputs through a link (`adapters`, `process`) and tells what comes back to a `tracker`,
which knows all that the specification allows. `plans` and `online` choose the inputs, `shrinking` looks
for fewer that fail, and `running` puts the `results` together.
"""
