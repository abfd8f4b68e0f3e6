"""Puts the servers together from their options."""
