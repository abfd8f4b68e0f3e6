"""Recognises passwords, tokens and keys, whatever kind of source holds them."""
