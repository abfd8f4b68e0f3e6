"""Has the shards filter and total the rows of a large table, and send back only what is left."""
