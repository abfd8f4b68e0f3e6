"""What the index servers and the query server agree on: numbering, probes and their replies."""
