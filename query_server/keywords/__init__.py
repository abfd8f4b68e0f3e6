"""Keyword search, after Mass and Sagiv: weigh the graph, generate trees by weight, and rank them again."""
