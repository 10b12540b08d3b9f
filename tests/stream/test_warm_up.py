import subprocess
import sys

import pytest

# In a process of its own, since other tests load kernels too.
PROGRAM = """
import gc, itertools, pathlib, sys, numba
from hydrotone.stream.stages.pipeline import is_compiled, process, warm_up
from hydrotone.stream.settings import Settings
from hydrotone.stream.inputs.sources.simulated import SimulatedSource, write_demo_array

def loaded():
    kernels = (each for each in gc.get_objects() if isinstance(each, numba.core.registry.CPUDispatcher))
    kernels = (each for each in kernels if not nodes or nodes[0] in each.py_func.__module__)
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

write_demo_array(pathlib.Path("array.csv"))
nodes = sys.argv[1:] or None
warm_up(Settings(array="array.csv"), nodes)
assert nodes or is_compiled()
before = loaded()
for settings in Settings(array="array.csv"), Settings(channels=[2], band=(300, 2500), detector="fft"):
    list(itertools.takewhile(lambda message: message.end_s < 12, process(SimulatedSource(settings), settings)))
assert before and loaded() == before, loaded() - before
"""


@pytest.mark.parametrize("nodes", [[], ["rtfm"]], ids=["all", "rtfm"])
def test_no_kernel_is_left_to_compile_once_audio_flows(tmp_path, nodes):
    call = [sys.executable, "-c", PROGRAM, *nodes]
    done = subprocess.run(call, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
