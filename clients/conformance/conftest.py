from contextlib import ExitStack

import pytest

from clients.conformance.driver import Driver
from clients.conformance.projects import BUILDERS, build_projects
from clients.conformance.stage import Stage


def pytest_addoption(parser):
    parser.addoption("--language", action="append", choices=BUILDERS, help="a client to test; default: all")


def chosen_languages(config):
    return config.getoption("language") or list(BUILDERS)


def pytest_generate_tests(metafunc):
    if "language" in metafunc.fixturenames:
        metafunc.parametrize("language", chosen_languages(metafunc.config))


@pytest.fixture(scope="session")
def projects(pytestconfig, tmp_path_factory):
    return build_projects(tmp_path_factory.mktemp("projects"), chosen_languages(pytestconfig))


@pytest.fixture(scope="session")
def drivers(projects):
    with ExitStack() as stack:
        yield {language: stack.enter_context(Driver(project)) for language, project in projects.items()}


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    with ExitStack() as stack:
        yield Stage(tmp_path_factory.mktemp("stage"), stack)
