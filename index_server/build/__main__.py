"""`python -m index_server.build OLD NEW` writes an index again in today's format, with as many shards."""

import sys
from pathlib import Path

from gqbe.errors import Error
from index_server.build.pipeline import build_snapshot
from index_server.build.tasks.stages import ignore_progress
from index_server.sources.options import ReadOptions
from index_server.store.snapshot.manifest import read_manifest

old, new = map(Path, sys.argv[1:])
try:
    build_snapshot([old], new, ReadOptions(), read_manifest(old).shard_count, None, None, ignore_progress)
except Error as error:
    sys.exit(str(error))
