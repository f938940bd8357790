"""Partial-order reduction: exploring one order of steps that are independent."""
