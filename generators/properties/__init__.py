"""Deciding properties: invariants during the search, and LTL by automata and fair cycles."""
