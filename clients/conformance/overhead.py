"""What each client adds to its bare generated stub: `python -m clients.conformance.overhead [LANGUAGE...]`.

It times a top-25 query on the sample graph. A quick query over clear text is the hardest case for a client.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from clients.conformance.driver import Driver
from clients.conformance.projects import BUILDERS, build_projects
from tests.servers.processes import serve

REQUEST = {"examples": [["Jerry Yang", "Yahoo!"]], "k": 25}
WARM_UP_CALLS = 1000
"""Node and the JVM compile code only once it has run for a while."""
ROUNDS = 100
CALLS_PER_ROUND = 10


def measure(driver, address):
    """The median seconds of the stub and of the client. They take turns, so that noise hits both alike."""
    command = {"connect": {"address": address}, "request": REQUEST}
    assert len(driver.ask(command | {"call": "query"})["response"]["answers"]) == REQUEST["k"]
    seconds = {"timeStub": [], "timeClient": []}
    for call in seconds:
        driver.ask(command | {"call": call, "repeat": WARM_UP_CALLS})
    for _ in range(ROUNDS):
        for call, times in seconds.items():
            times += driver.ask(command | {"call": call, "repeat": CALLS_PER_ROUND})["response"]
    return map(median, seconds.values())


def main(languages):
    with tempfile.TemporaryDirectory() as folder, serve() as server:
        projects = build_projects(Path(folder), languages)
        print("| client | bare stub, ms | client, ms | added |\n|---|---|---|---|")
        for language, project in projects.items():
            with Driver(project) as driver:
                stub, client = measure(driver, server.address)
            print(f"| {language} | {stub * 1000:.2f} | {client * 1000:.2f} | {client / stub - 1:+.0%} |")


if __name__ == "__main__":
    main(sys.argv[1:] or list(BUILDERS))
