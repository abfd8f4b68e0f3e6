"""Writes a query as SPARQL 1.1."""

from query_server.export.sparql.terms import iri

__all__ = ["iri"]
