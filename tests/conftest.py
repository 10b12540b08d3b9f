import os

import pytest
from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=15)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _keep_out_of_the_home_folder(tmp_path_factory):
    os.environ["STATE_DIRECTORY"] = os.environ["RUNTIME_DIRECTORY"] = str(tmp_path_factory.mktemp("own"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every system package, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
