"""The browser in which the tests of the report's page open it."""

import pytest

from pages import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
