"""Joins the pieces that the blocks left into the file of one shard."""
