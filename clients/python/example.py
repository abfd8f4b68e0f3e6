"""Founders and their companies, from a server with the sample graph: `python example.py HOST:PORT`."""

import sys

import gqbe

with gqbe.connect(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051") as graph:
    result = graph.query([("Jerry Yang", "Yahoo!")], k=5)

print(result.explain())
for answer in result.answers:
    print(" | ".join(entity.name for entity in answer.entities), f"{answer.score:.2f}")
