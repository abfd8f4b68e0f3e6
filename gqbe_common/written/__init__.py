"""Numbers, dates, times and truth values as people write them. Files and examples are read by this code."""
