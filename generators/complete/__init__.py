"""Suites that fail every wrong implementation with a bounded number of states."""
