"""Changes to a table's query, such as the page makes: to its columns, its conditions and its order."""
