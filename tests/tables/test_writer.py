import os
import resource
import signal
from contextlib import contextmanager

import pytest

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.writer import write_file, write_folder


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@contextmanager
def files_of_at_most(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def mode(path):
    return path.stat().st_mode & 0o777


def test_a_file_is_replaced_only_on_request_and_stays_private(tmp_path):
    write_file(tmp_path / "a.csv", b"old")
    (tmp_path / "a.csv").chmod(0o600)
    with pytest.raises(InputError, match=r"a\.csv exists"):
        write_file(tmp_path / "a.csv", b"new")
    write_file(tmp_path / "a.csv", b"new", overwrite=True)
    assert ((tmp_path / "a.csv").read_bytes(), mode(tmp_path / "a.csv")) == (b"new", 0o600)


def test_a_write_that_fails_names_the_file_and_leaves_the_old_set_whole(tmp_path):
    write_folder(tmp_path, {"small": b"old", "large": b"old"}, command="portfolio")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with files_of_at_most(1000), pytest.raises(OSError) as caught:
        write_folder(tmp_path, {"small": b"new", "large": b"x" * 2000}, command="portfolio")
    assert caught.value.filename == str(tmp_path / "large")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_command_replaces_only_its_own_unedited_files(tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match="was not written by `p2app portfolio`"):
        write_folder(tmp_path, {"page.html": b"1", "scores.csv": b"1"}, command="portfolio")
    assert [path.name for path in tmp_path.iterdir()] == ["scores.csv"]

    for content in (b"1", b"2"):
        write_folder(tmp_path, {"page.html": content}, command="portfolio")
    with pytest.raises(InputError, match="was not written by `p2app analyse`"):
        write_folder(tmp_path, {"page.html": b"3"}, command="analyse")
    assert (tmp_path / "page.html").read_text() == "2"

    (tmp_path / "page.html").write_text("edited")
    with pytest.raises(InputError, match="was edited"):
        write_folder(tmp_path, {"page.html": b"3"}, command="portfolio")


@pytest.mark.parametrize(
    ("closed", "closed_mode", "expected"),
    [
        ("data", 0o755, 0o755),
        ("data", 0o700, 0o700),
        ("data/extract", 0o700, 0o700),
        ("data/extract", 0o750, 0o750),
        ("data/extract/pairs.csv", 0o600, 0o700),
    ],
)
def test_output_is_no_more_readable_than_its_source(tmp_path, closed, closed_mode, expected):
    extract = tmp_path / "data" / "extract"
    write_file(extract / "pairs.csv", b"secret")
    Home.open(tmp_path / "home")
    (tmp_path / closed).chmod(closed_mode)
    write_file(tmp_path / "out" / "scores.csv", b"derived", sources=[extract])
    assert mode(Home.open(tmp_path / "home", [extract]).root) == mode(tmp_path / "out") == expected
    assert mode(tmp_path / "out" / "scores.csv") == expected & 0o666


def test_a_shared_folder_is_not_closed_to_make_a_home(tmp_path):
    write_file(tmp_path / "shared" / "minutes.txt", b"for all")
    (tmp_path / "extract").mkdir(mode=0o700)
    with pytest.raises(InputError, match="Name a new folder"):
        Home.open(tmp_path / "shared", [tmp_path / "extract"])
    assert mode(tmp_path / "shared") == 0o755
