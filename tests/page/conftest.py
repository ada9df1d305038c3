import pytest


@pytest.fixture
def home(server, page):
    page.set_default_timeout(15_000)
    page.goto(server.url)
    return page
