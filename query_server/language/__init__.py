"""One set of English rules: for reading questions, for wording queries and for keyword search."""
