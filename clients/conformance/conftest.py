from contextlib import ExitStack

import pytest

from clients.conformance.driver import Driver
from clients.conformance.projects import BUILDERS, build_projects
from clients.conformance.stage import Stage


def pytest_addoption(parser):
    parser.addoption("--language", action="append", choices=BUILDERS, help="a client to test; default: all")


def chosen_languages(config):
    return config.getoption("language") or list(BUILDERS)


def pytest_collection_modifyitems(config, items):
    languages = [None, *chosen_languages(config)]
    items[:] = [item for item in items if _language_of(item) in languages]


def _language_of(item):
    return item.callspec.params.get("language") if hasattr(item, "callspec") else None


@pytest.fixture(params=BUILDERS)
def language(request):
    return request.param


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
