"""The private PostgreSQL cluster, for users who have no server.

It listens only on a socket inside its data directory, which no other user can enter. PostgreSQL refuses to run as root,
so root runs it as `postgres` or `nobody`. That account may be unable to traverse the path to the directory (for example
below /root), so it inherits an open file descriptor of the directory instead.
"""

import errno
import fcntl
import hashlib
import os
import pwd
import shutil
import signal
import socket
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, stop_after_delay, wait_fixed

from pipeline import settings
from pipeline.errors import ChopboardError
from pipeline.store.postgres.programs import find_program, run_program

_SOCKET_NAME = ".s.PGSQL.5432"
_MAX_SOCKET_PATH_BYTES = 100  # the kernel's limit is 103 or 107
_START_TIMEOUT_SECONDS = 600  # includes crash recovery
_RESTART_TIMEOUT_SECONDS = 5  # a web request may be waiting
_MAX_START_ATTEMPTS = 5
_SERVER_SETTINGS = """
listen_addresses = ''
port = 5432
unix_socket_directories = '.'
unix_socket_permissions = 0700
shared_buffers = 256MB
max_wal_size = 4GB
random_page_cost = 1.1
jit = off
"""
# Chopboard's own role is no superuser, so no query can reach files or programs.
_SETUP_SQL = "CREATE ROLE chopboard LOGIN\nCREATE DATABASE chopboard OWNER chopboard\n"


class PrivateCluster:
    def __init__(self, home: Path) -> None:
        self._directory = home / "postgresql"
        self._data_directory = self._directory / "data"
        self._stop_marker = self._directory / "stopped"  # distinguishes `stop` from a crash

    def exists(self) -> bool:
        return self._data_directory.exists()

    def start(self) -> str:
        """Create and start the cluster as needed, and return its database's URL."""
        if not self._is_ready():
            with self._hold_lock(_START_TIMEOUT_SECONDS):
                if not self.exists():
                    self._create_cluster()
                self._start_server(_START_TIMEOUT_SECONDS)
        return f"postgresql://chopboard@/chopboard?host={quote(str(self.get_socket_directory()))}&port=5432"

    def restart_after_crash(self) -> None:
        """Start an existing cluster, unless `stop` ended it. After the timeout, recovery goes on in the background."""
        if self.exists():
            with self._hold_lock(_RESTART_TIMEOUT_SECONDS):
                if not self._stop_marker.exists():
                    self._start_server(_RESTART_TIMEOUT_SECONDS)

    def stop(self) -> bool:
        """Stop the server, and return whether it was running."""
        if not self.exists():
            return False
        with self._hold_lock(_START_TIMEOUT_SECONDS):
            with suppress(OSError):  # a full disk must not prevent the shutdown
                self._stop_marker.touch()
            if was_running := self.is_running():
                _run_as_owner("pg_ctl", self._data_directory, "stop", "--mode=fast", "--wait")
        return was_running

    def is_running(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)  # a full backlog then gives EAGAIN
            return probe.connect_ex(str(self.get_socket_directory() / _SOCKET_NAME)) in (0, errno.EAGAIN)

    def get_socket_directory(self) -> Path:
        """Return the data directory, or a short private link to it where libpq cannot take its path."""
        path = os.fsencode(self._data_directory / _SOCKET_NAME)
        if len(path) <= _MAX_SOCKET_PATH_BYTES and b"," not in path:
            return self._data_directory
        link_directory = Path(f"/tmp/chopboard-{os.geteuid()}")
        link_directory.mkdir(mode=0o700, exist_ok=True)
        status = link_directory.lstat()
        if status.st_uid != os.geteuid() or status.st_mode != stat.S_IFDIR | 0o700:
            raise ChopboardError(f"{link_directory} is not private; remove it, or choose a shorter CHOPBOARD_HOME")
        link = link_directory / hashlib.sha256(path).hexdigest()[:16]
        with suppress(FileExistsError):
            link.symlink_to(self._data_directory)
        return link

    def _is_ready(self) -> bool:
        """Return whether the server accepts connections. The last line of its PID file holds its state."""
        return self.is_running() and self._read_pid_file()[-1:] == ["ready"]

    def _read_pid_file(self) -> list[str]:
        try:
            return (self._data_directory / "postmaster.pid").read_text(errors="replace").split()
        except FileNotFoundError:
            return []

    @contextmanager
    def _hold_lock(self, timeout_seconds: float) -> Iterator[None]:
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        retrying = Retrying(
            retry=retry_if_exception_type(BlockingIOError),
            wait=wait_fixed(0.05),
            stop=stop_after_delay(timeout_seconds),
            reraise=True,
        )
        with (self._directory / "lock").open("w") as lock_file:
            try:
                retrying(fcntl.flock, lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                message = f"{self._directory}: another process is still starting or stopping the server"
                raise ChopboardError(message) from None
            yield

    def _create_cluster(self) -> None:
        """Initialise the cluster under a temporary name, so that an interruption leaves no partial data directory."""
        for abandoned_directory in self._directory.glob("draft*"):
            shutil.rmtree(abandoned_directory, ignore_errors=True)
        # The name is unique, because a killed command's initdb may still be running.
        new_directory = Path(tempfile.mkdtemp(prefix="draft", dir=self._directory))
        if os.geteuid() == 0:
            accounts = {account.pw_name: account for account in pwd.getpwall()}
            account = accounts.get("postgres") or pwd.getpwnam("nobody")
            os.chown(new_directory, account.pw_uid, account.pw_gid)
        _run_as_owner("initdb", new_directory, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale")
        with (new_directory / "postgresql.conf").open("a") as configuration:
            configuration.write(_SERVER_SETTINGS)
        _run_as_owner("postgres", new_directory, "--single", "-c", "exit_on_error=on", "postgres", script=_SETUP_SQL)
        new_directory.rename(self._data_directory)

    def _start_server(self, timeout_seconds: int) -> None:
        """Start the server if it is not running. Just after a crash, the old processes still hold its files."""
        self._stop_marker.unlink(missing_ok=True)
        arguments = ("start", "--wait", f"--timeout={timeout_seconds}", "--log={data}/server.log")
        memory_limit_mib = settings.get_server_memory_limit_mib()
        retrying = Retrying(
            retry=retry_if_exception_type(ChopboardError),
            wait=wait_fixed(0.5),
            stop=stop_after_attempt(_MAX_START_ATTEMPTS),
            reraise=True,
        )
        try:
            for attempt in retrying:
                with attempt:
                    if not self.is_running():
                        self._terminate_orphaned_backends()
                        _run_as_owner("pg_ctl", self._data_directory, *arguments, memory_limit_mib=memory_limit_mib)
        except ChopboardError as error:
            raise ChopboardError(f"{error} ({self._data_directory / 'server.log'})") from error

    def _terminate_orphaned_backends(self) -> None:
        """End this cluster's backends if their postmaster is dead. One in a long query would block every start."""
        pid_fields = self._read_pid_file()
        if not pid_fields or not pid_fields[0].isdigit() or Path("/proc", pid_fields[0]).exists():
            return
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "comm").read_bytes() == b"postgres\n" and (process / "cwd").samefile(
                    self._data_directory
                ):
                    os.kill(int(process.name), signal.SIGQUIT)  # as the postmaster does after a crash


def _run_as_owner(
    name: str, data_directory: Path, *arguments: str, script: str = "", memory_limit_mib: int | None = None
) -> None:
    """Run the server program `name` on `data_directory`, as its owner. `{data}` in `arguments` is its path."""
    version_file = data_directory / "PG_VERSION"
    program = find_program(name, int(version_file.read_text()) if version_file.exists() else None)
    owner = data_directory.stat()
    descriptor = os.open(data_directory, os.O_RDONLY)
    location = "."
    options: dict[str, object] = {"cwd": data_directory}
    if os.geteuid() == 0:
        location = f"/proc/self/fd/{descriptor}"
        account = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
        options = {"cwd": os.sep, "pass_fds": [descriptor], **account}
    # The server outlives this command, so it gets none of the command's settings or secrets.
    environment = {"PATH": os.defpath, "LC_ALL": "C", "PGDATA": location}
    try:
        formatted_arguments = [argument.format(data=location) for argument in arguments]
        run_program(program, formatted_arguments, script, memory_limit_mib, env=environment, **options)
    finally:
        os.close(descriptor)
