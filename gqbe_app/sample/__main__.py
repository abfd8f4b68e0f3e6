"""`python -m gqbe_app.sample FOLDER` builds the sample graph's index."""

import gc
import sys
from pathlib import Path

from gqbe_app.build import build
from gqbe_app.sample import SOURCES, TABLES
from gqbe_common.kernels.interpreting import interpret
from gqbe_common.kernels.registry import registry

gc.disable()
# The sample is too small to compile for.
registry.stand_in = lambda kernel, arguments: interpret(kernel, arguments)[0]
build(
    [SOURCES[part] for part in TABLES],
    Path(sys.argv[1]),
    names=SOURCES["names"],
    aliases=SOURCES["aliases"],
    descriptions=SOURCES["descriptions"],
)
gc.freeze()
