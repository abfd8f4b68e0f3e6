"""The stages that turn large tables into packed columns, one task for each column."""
