"""Runs tests against an implementation.

A `session` sends inputs through a connection (`adapters`, `process`) and tells what comes back to an oracle,
which knows all that the specification allows. A `stopwatch` times each message. `plans` and `online`
choose the inputs, `shrinking` looks for fewer that fail, and the `runner` puts the `results` together.
"""
