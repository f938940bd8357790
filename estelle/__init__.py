"""The Estelle language: syntax, model, runtime and state space, in the order that data flows."""
