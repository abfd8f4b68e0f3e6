"""The stages that read the sources, number the nodes, and partition the graph into blocks."""
