import pytest


@pytest.fixture(scope="module")
def browser():
    from tests.page import launched  # here, so that the other tests run without Playwright

    with launched() as browser:
        yield browser
