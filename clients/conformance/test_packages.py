"""What users meet first: the packages, their examples, and grpcurl."""

import re

import pytest

import gqbe
from clients.conformance.projects import CLIENTS, run
from clients.conformance.stage import TOKEN


def test_the_example_prints_the_sample_graphs_answers(language, projects, stage):
    address = stage.sample_server.address
    with gqbe.connect(address, token="", tls=False) as graph:
        answers = graph.query([("Jerry Yang", "Yahoo!")], k=5).answers
    printed = run(*projects[language].example, address, cwd=projects[language].folder)
    assert len(answers) == 5
    for line, answer in zip(printed.splitlines()[-5:], answers, strict=True):
        assert line.startswith(" | ".join(entity.name for entity in answer.entities))


@pytest.mark.parametrize("language", ["python"])
def test_the_wheel_installs_without_the_engine(language, projects):
    folder = projects[language].folder
    listed = run(folder / "venv/bin/python", "-m", "pip", "freeze", cwd=folder)
    installed = {re.split("[ =]", line)[0].replace("_", "-") for line in listed.splitlines()}
    assert installed == {"gqbe-client", "googleapis-common-protos", "grpcio", "protobuf", "typing-extensions"}


def test_the_grpcurl_commands_in_the_docs_print_what_the_docs_show(stage, tmp_path):
    (tmp_path / "ca.pem").write_bytes(stage.certificates.ca.read_bytes())
    page = (CLIENTS.parent / "docs/clients.md").read_text(encoding="utf-8")
    commands = re.findall(r"^\$ (grpcurl (?:.*\\\n)*.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    assert len(commands) >= 3
    for command, shown in commands:
        command = command.replace("127.0.0.1:50051", stage.sample_server.address)
        command = command.replace("graph.example:50051", stage.server.address)
        printed = run("bash", "-c", f"export GQBE_TOKEN={TOKEN}; {command}", cwd=tmp_path)
        pieces = (re.escape(piece.strip()) for piece in shown.split("..."))
        assert re.fullmatch(".*".join(pieces), printed.strip(), re.DOTALL), printed
