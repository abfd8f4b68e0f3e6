"""Turns staged facts into a snapshot."""
