import os
import subprocess
import sys

import click
import pytest

from hydrotone.tools.analysis.starting import Preloaded
from hydrotone.tools.cli import hydrotone


def test_help_names_every_command_as_it_names_itself_and_loads_no_library():
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import hydrotone.tools.cli as c; c.main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True)
    *lines, modules = done.stdout.splitlines()
    assert not {"numpy", "pydantic", "numba"} & set(modules.split())
    context = click.Context(hydrotone)
    for name in hydrotone.list_commands(context):
        assert [name, *hydrotone.get_command(context, name).help.split()[:3]] in [line.split()[:4] for line in lines]


@pytest.mark.parametrize(
    ("module", "unused"),
    [
        ("tools.live.launch", {"aiohttp", "scipy", "numba"}),
        ("tools.display.server", {"scipy", "matplotlib", "numba"}),
        ("stream.stages.source_demon", {"numba"}),
    ],
)
def test_the_processes_that_run_for_weeks_load_nothing_that_they_may_never_use(module, unused):
    script = f"import sys, hydrotone.{module}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not unused & set(done.stdout.split())


def test_a_preloaded_function_runs_in_the_other_process_and_its_errors_are_raised_in_this_one(tmp_path):
    execute = Preloaded("builtins:exec")
    execute.prepare()
    execute(f"import os, pathlib; pathlib.Path({str(tmp_path / 'id')!r}).write_text(str(os.getpid()))", {})
    assert int((tmp_path / "id").read_text()) != os.getpid()
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            execute("1 / 0", {})
