"""Writes a query as Cypher, for Neo4j 5.23 or later."""

from query_server.export.cypher.terms import symbol

__all__ = ["symbol"]
