"""How a graph is laid out: as a summary for people, and as tables for queries."""
