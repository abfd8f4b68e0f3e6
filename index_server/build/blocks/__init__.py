"""Indexes one block of nodes, and leaves a piece of each array for each shard."""
