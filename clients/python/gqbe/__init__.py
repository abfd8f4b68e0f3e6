"""Search a knowledge graph by example or by keyword."""
