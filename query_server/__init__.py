"""Answers requests by probing shards. It holds no graph."""
