import gc
import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from tests.server import serve

pytest.register_assert_rewrite("tests.callers")
from tests.callers import InProcess, OverHttp  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--over-http",
        action="store_true",
        help="run the tests that use the api fixture, through a live server",
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("over_http"):
        config.hook.pytest_deselected(items=[i for i in items if "api" not in i.fixturenames])
        items[:] = [item for item in items if "api" in item.fixturenames]


def pytest_configure(config):
    # Hypothesis cannot see the frozen objects that refer to its own generator.
    config.addinivalue_line("filterwarnings", "ignore:It looks like `register_random`")


def pytest_collection_finish():
    # Otherwise every full collection walks through scikit-learn, pandas and the rest.
    gc.freeze()


@pytest.fixture(scope="session")
def start_server():
    """Gives the shared server, which starts only if a test needs it."""
    # An overflow or a stray NaN in NumPy becomes a 500, which no test accepts.
    env = {"PYTHONWARNINGS": "error::RuntimeWarning"}
    with ExitStack() as cleanup:
        yield cache(lambda: cleanup.enter_context(serve(env=env)))


@pytest.fixture(scope="session")
def server(start_server):
    return start_server()


@pytest.fixture(scope="session")
def http(server):
    """For tests about HTTP itself, or about limits that only a server has."""
    return OverHttp(server.client)


@pytest.fixture(scope="session")
def api(pytestconfig, start_server):
    """For tests about reports and refusals, which are the same in Python and over HTTP."""
    if pytestconfig.getoption("over_http"):
        return OverHttp(start_server().client)
    return InProcess(start_server)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "The browser tests need chromium on PATH."
    flags = ["gpu", "quic", "background-networking", "component-update", "sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--no-first-run", *(f"--disable-{f}" for f in flags)]
        )
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []
