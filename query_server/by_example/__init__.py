"""Query by example: from example tuples to a query graph, and on to its best answers."""
