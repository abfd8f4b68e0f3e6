"""Builds snapshots, and answers probes from one shard of a snapshot."""
