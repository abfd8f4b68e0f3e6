"""The command, and the one place that wires the two servers together."""
