"""What tests need of the operating system."""

import ctypes
import os
import signal
from contextlib import contextmanager

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX system")


def press_ctrl_c(process):
    _send(process, "SIGINT", 0)


def terminate(process):
    """As a service manager does: by SIGTERM, or on Windows by Ctrl-Break."""
    _send(process, "SIGTERM", 1)


def close_terminal(process):
    _send(process, "SIGHUP", 2)


def _send(process, signal_name, console_event):
    if os.name == "posix":
        process.send_signal(getattr(signal, signal_name))
    else:
        _console_event(process, console_event)


def _console_event(process, event):
    """By a new thread in the process, as a console does it. A venv's python.exe only launches the real one."""
    python = next((child for child in process.children() if child.cmdline()[1:] == process.cmdline()[1:]), process)
    kernel, pointer = ctypes.WinDLL("kernel32"), ctypes.c_void_p
    kernel.OpenProcess.restype = pointer
    handle = pointer(kernel.OpenProcess(0x1FFFFF, False, python.pid))
    routine = ctypes.cast(ctypes.WinDLL("kernelbase").CtrlRoutine, pointer)
    assert kernel.CreateRemoteThread(handle, None, pointer(0), routine, pointer(event), 0, None)
    kernel.CloseHandle(handle)


@contextmanager
def files_limited_to(most_bytes):
    resource = pytest.importorskip("resource", reason="needs a POSIX system")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
