"""Matches a bound query on the shards: its joins, its conditions and its top k."""
