"""Tables that are kept in files: text, Parquet, JSON and workbooks. They declare no keys."""
