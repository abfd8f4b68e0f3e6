"""Describes a whole graph."""

import numpy as np

from gqbe.requests import InfoRequest
from gqbe.results import InfoResult, LabelCount
from gqbe_common.graph import Kind
from query_server.browse.questions import suggest_questions
from query_server.browse.suggestions import suggest_queries
from query_server.cluster.reader import GraphReader
from query_server.resolve.labels import describe_label

_COMMONEST = 10


def info(reader: GraphReader, request: InfoRequest) -> InfoResult:
    graph = reader.info
    edges = graph.label_edges[: graph.steps_through(Kind.EDGE) // 2]
    commonest = np.argsort(-edges, kind="stable")[:_COMMONEST].tolist()
    return InfoResult(
        snapshot_id=graph.snapshot_id,
        shards=graph.shard_count,
        entities=graph.entity_count,
        named_entities=graph.named_count,
        edges=graph.edge_count,
        labels=len(edges),
        size_bytes=graph.size_bytes,
        commonest_labels=tuple(
            LabelCount(describe_label(graph, label), int(edges[label])) for label in commonest
        ),
        suggestions=tuple(suggest_queries(reader)),
        questions=tuple(suggest_questions(graph)),
        built_at=reader.built_at,
    )
