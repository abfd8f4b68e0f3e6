"""The servers and files that the cases name."""

import json
import socket
import sqlite3
from contextlib import closing
from pathlib import Path
from string import Template

import grpc

import gqbe
from gqbe.v1.query_pb2_grpc import QueryServiceStub
from tests.servers.certificates import Certificates
from tests.servers.processes import serve

TOKEN = "open-sesame"
FANS = 1500


def build_index(folder):
    """Many fans of one band, with long texts, make results past 4 MiB at both a large and a small k."""
    lines = [f'<urn:x:band> <http://www.w3.org/2000/01/rdf-schema#label> "Band{" lä" * 800}" .']
    lines += [f"<urn:x:fan{number}> <urn:x:follows> <urn:x:band> ." for number in range(FANS)]
    lines += [f'<urn:x:band> <urn:x:song> "{number}{" na" * 1000}" .' for number in range(10)]
    (folder / "fans.nt").write_text("\n".join(lines), encoding="utf-8")
    with closing(sqlite3.connect(folder / "shop.sqlite")) as database:
        database.executescript(Path(__file__).with_name("shop.sql").read_text(encoding="utf-8"))
    sources = [Path(__file__).with_name("graph.ttl"), folder / "fans.nt", folder / "shop.sqlite"]
    gqbe.build(sources, folder / "index")
    return folder / "index"


class Stage:
    def __init__(self, folder, stack):
        self.certificates = files = Certificates(folder)
        self.token_file = folder / "tokens"
        self.token_file.write_text(f"\ufeff# the team\r\n\r\n{TOKEN}\r\nits-successor\r\n", encoding="utf-8")
        (folder / "empty").touch()
        (folder / "spaced").write_text(f"# the team\nfirst\n{TOKEN} # Ann's\n")
        index, tls = build_index(folder), files.server_arguments
        self.database = folder / "shop.sqlite"
        self.server = stack.enter_context(serve(index, *tls, "--token-file", self.token_file))
        # Its replies hold 640 cells, so the table of fans takes several.
        self.mutual_server = stack.enter_context(
            serve(index, *tls, "--client-ca", files.ca, "--budget-rows=10000")
        )
        self.sample_server = stack.enter_context(serve())
        # While it is bound and does not listen, this port refuses connections and stays ours.
        self._dead_port = stack.enter_context(socket.socket())
        self._dead_port.bind(("127.0.0.1", 0))
        self._values = vars(files) | {
            "token": TOKEN,
            "token_file": self.token_file,
            "empty_file": folder / "empty",
            "spaced_file": folder / "spaced",
            "port": self.server.address.rpartition(":")[2],
            "mutual_server": self.mutual_server.address,
            "dead_port": self._dead_port.getsockname()[1],
        }

    def resolve(self, settings):
        """Replace each $name with the file, port or token that it stands for."""
        return json.loads(Template(json.dumps(settings)).substitute(self._values))

    def ask_bare_stub(self, method, request):
        credentials = grpc.ssl_channel_credentials(self.certificates.ca.read_bytes())
        options = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]
        with grpc.secure_channel(self.server.address, credentials, options) as channel:
            call = getattr(QueryServiceStub(channel), method)
            return call(request, metadata=[("authorization", f"Bearer {TOKEN}")], timeout=60)
