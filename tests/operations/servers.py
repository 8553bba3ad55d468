"""Redis and PostgreSQL on loopback, for one test."""

import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.operations.homes import started
from tests.processes import free_port, wait_for
from tests.requirements import required


def redis_program():
    return required(shutil.which("redis-server"), "no redis-server (on Debian: apt-get install redis-server)")


def postgres_folder():
    found = shutil.which("initdb") or next(Path("/usr/lib/postgresql").glob("*/bin/initdb"), None)
    return Path(required(found, "no PostgreSQL (on Debian: apt-get install postgresql)")).resolve().parent


@contextmanager
def redis_url(folder):
    port = free_port()
    command = [redis_program(), "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
    with started(command, stdout=subprocess.PIPE, text=True) as server:
        assert any("ready to accept connections" in line.lower() for line in server.stdout)
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def postgres_url():
    programs, port = postgres_folder(), free_port()
    # PostgreSQL refuses to run as root, and no other user may enter pytest's folders.
    with tempfile.TemporaryDirectory() as data:
        options = {"cwd": data, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(data, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        create = [
            programs / "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=p2app",
            "--encoding=UTF8",
            "--no-locale",
        ]
        subprocess.run([*create, data], check=True, **options)
        with started([programs / "postgres", "-D", data, "-F", "-h", "127.0.0.1", "-p", port, "-k", ""], **options):
            try:
                is_ready = [
                    programs / "pg_isready",
                    "-h",
                    "127.0.0.1",
                    "-p",
                    str(port),
                    "-U",
                    "p2app",
                    "-d",
                    "postgres",
                ]
                wait_for(lambda: subprocess.run(is_ready, check=False, stdout=subprocess.DEVNULL).returncode == 0)
                yield f"postgresql://p2app@127.0.0.1:{port}/postgres"
            finally:
                # Its own processes leave the group, so it must stop them itself.
                subprocess.run([programs / "pg_ctl", "stop", "-D", data, "-m", "immediate"], check=False, **options)
