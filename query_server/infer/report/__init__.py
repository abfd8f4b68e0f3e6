"""The query behind a report, or behind a few rows that have computed cells. `search.py` has the outline."""
