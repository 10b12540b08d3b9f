"""All that differs between Windows and the POSIX systems: processes, requests to stop, and paths."""

import os
import shlex
import shutil
import signal
import stat
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# ZeroMQ's `ipc://` is left out of pyzmq's wheels for Windows, where it crashes.
HAS_SOCKET_FILES = sys.platform != "win32"
# Only here does ZeroMQ's `tcp_maxrt` end a connection whose peer has no room. Where it is refused, none is accepted.
CAN_DROP_STALLED = sys.platform == "linux"

if sys.platform == "win32":
    import ctypes
    import locale
    from ctypes import wintypes
    from multiprocessing.connection import PipeConnection

    Connection = PipeConnection
    _CONSOLE_CLOSES = 2  # CTRL_CLOSE_EVENT
    _NO_CONSOLE = subprocess.CREATE_NO_WINDOW

    def start_apart(command: Sequence[str], handle: int, stdin: int | None) -> subprocess.Popen[bytes]:
        """Start a process that inherits `handle`, and gets neither Ctrl-C nor the closing of the terminal."""
        os.set_handle_inheritable(handle, True)
        process = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PYTHONIOENCODING": "utf-8:backslashreplace"},
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
            creationflags=_NO_CONSOLE,
        )
        threading.Thread(target=_relay_log, args=(process,), daemon=True).start()
        return process

    def _relay_log(process: subprocess.Popen[bytes]) -> None:
        """The process has a hidden console of its own, and cannot write to ours."""
        assert process.stdout
        with process.stdout as log:
            for line in log:
                with suppress(OSError):
                    sys.stderr.write(line.decode(errors="replace").replace("\r\n", "\n"))

    def lower_priority() -> None:
        kernel = ctypes.WinDLL("kernel32")
        kernel.GetCurrentProcess.restype = wintypes.HANDLE
        kernel.SetPriorityClass(wintypes.HANDLE(kernel.GetCurrentProcess()), subprocess.BELOW_NORMAL_PRIORITY_CLASS)

    def let_c_open_any_name() -> None:
        """Python encodes a path as UTF-8, which a C library's `fopen` would take for the local code page."""
        locale.setlocale(locale.LC_CTYPE, ".UTF-8")

    def name_for_soundfile(path: Path | str) -> str | bytes:
        return os.fspath(path)

    def split_command(text: str) -> list[str]:
        """As a shell would, but a backslash is part of a path."""
        return shlex.split(text.replace("\\", "\\\\"))

    def script_fault(program: str) -> str | None:
        """None: the suffix chooses a script's interpreter here."""
        return None

    @contextmanager
    def _on_hangup(stop: Callable[[], None]) -> Iterator[None]:
        def on_console_event(event: int) -> bool:
            if event == _CONSOLE_CLOSES:
                stop()
                threading.Event().wait()  # Windows ends the process when this returns, or else after 5 s
            return False

        handler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)(on_console_event)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            with _on_signal(signal.SIGBREAK, stop):
                yield
        finally:
            # From a thread, since this waits for a handler that is running.
            remove = ctypes.windll.kernel32.SetConsoleCtrlHandler
            threading.Thread(target=remove, args=(handler, False), daemon=True).start()

    def _is_private(folder: Path) -> bool:
        """What lies in a user's profile inherits its access list."""
        return True

else:
    from multiprocessing.connection import Connection as Connection

    _NO_CONSOLE = 0
    _NICENESS = 5
    _SCRIPT_HEAD_BYTES = 256  # as far as Linux looks for an interpreter

    def start_apart(command: Sequence[str], handle: int, stdin: int | None) -> subprocess.Popen[bytes]:
        """Start a process that inherits `handle`, and gets neither Ctrl-C nor the closing of the terminal."""
        return subprocess.Popen(command, stdin=stdin, pass_fds=[handle], process_group=0)

    def lower_priority() -> None:
        os.nice(_NICENESS)

    def let_c_open_any_name() -> None:
        """Paths are bytes here, so it can already."""

    def name_for_soundfile(path: Path | str) -> str | bytes:
        """Bytes, since a name need not be UTF-8."""
        return os.fsencode(path)

    def split_command(text: str) -> list[str]:
        return shlex.split(text)

    def script_fault(program: str) -> str | None:
        """Why a file that looks executable would not start, if it is a script with a wrong first line."""
        if not os.access(program, os.R_OK):
            return None
        with Path(program).open("rb") as file:
            head = file.read(_SCRIPT_HEAD_BYTES)
        if not head.startswith(b"#!"):
            return None if b"\0" in head else "begin it with a line such as #!/bin/sh"
        first = head[2:].partition(b"\n")[0]
        if first.endswith(b"\r"):
            return "it has Windows line ends, so save it with LF"
        interpreter = os.fsdecode(b"".join(first.split()[:1]))
        return None if shutil.which(interpreter) else f"its first line names {interpreter!r}, which is not there"

    @contextmanager
    def _on_hangup(stop: Callable[[], None]) -> Iterator[None]:
        with ExitStack() as stack:
            if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup a run outlives its terminal
                stack.enter_context(_on_signal(signal.SIGHUP, stop))
            yield

    def _is_private(folder: Path) -> bool:
        found = folder.lstat()
        return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def start_piped(command: Sequence[str], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """Start a process whose input and output are pipes, and that does not get Ctrl-C."""
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=env, start_new_session=True, creationflags=_NO_CONSOLE
    )


def allowed_cores() -> int:
    """Only Linux tells which of them this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def on_stop_request(stop: Callable[[], None]) -> Iterator[None]:
    """Call `stop`, in place of ending the process, at Ctrl-C, Ctrl-Break, SIGTERM and the closing of the terminal."""
    with _on_signal(signal.SIGINT, stop), _on_signal(signal.SIGTERM, stop), _on_hangup(stop):
        yield


def own_folder(systemd_variable: str) -> Path:
    """A folder that no other user can open: in the home folder, or in the one that systemd gives a service."""
    folder = Path(os.environ.get(systemd_variable) or os.path.expanduser("~"), ".hydrotone")  # noqa: PTH111 (no errors)
    folder.mkdir(0o700, exist_ok=True)
    if not _is_private(folder):
        raise PermissionError(0, "it is not this user's alone", str(folder))
    return folder


@contextmanager
def _on_signal(number: int, act: Callable[[], None]) -> Iterator[None]:
    before = signal.signal(number, lambda *_: act())
    try:
        yield
    finally:
        signal.signal(number, before)
