"""The query: a tree of relational operators over expressions, its types, and its written forms."""
