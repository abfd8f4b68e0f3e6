"""Looking around a graph: one entity, or the whole."""
