"""A result is the old one or the new one, whole, wherever its writer stops."""

import errno
import itertools
import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pyarrow import parquet

from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.results import is_current, publish, replaced_results, require_whole, result_folder
from p2app_orchestration.storage.store import Entry
from tests.operations.homes import files_in

NAMES = ("submission.csv", "forecast.csv", "model/table.parquet")


class Killed(BaseException):
    pass


def publish_version(home, version):
    source = home.root.parent / f"{version}.txt"
    if not source.exists():
        source.write_text(version)
    publish(home, 2015, dict.fromkeys(NAMES, source), {"inputs": version})


def versions_in(result):
    return {(result / name).read_text() for name in NAMES}


def stop_at_write(patch, count, error):
    """From that change to the disk on, all fail. A full disk still lets files be removed; a killed process cannot."""
    calls = itertools.count()
    changes = [(Path, "rename"), (Path, "replace"), (Path, "write_bytes"), (Path, "write_text"), (shutil, "copyfile")]
    changes += [(parquet, "write_table"), *([(shutil, "rmtree")] if isinstance(error, Killed) else [])]

    def failing(change):
        def call(*arguments, **options):
            if next(calls) >= count:
                raise error
            return change(*arguments, **options)

        return call

    for owner, name in changes:
        patch.setattr(owner, name, failing(getattr(owner, name)))


def every_stop(tmp_path, error, prepare, write):
    """A home for each point at which `write` can be stopped."""
    for count in itertools.count():
        home = Home.open(tmp_path / str(count))
        prepare(home)
        with pytest.MonkeyPatch.context() as patch:
            stop_at_write(patch, count, error)
            try:
                write(home)
            except type(error):
                pass
            else:
                assert count > 2
                return
        yield home


STOPS = pytest.mark.parametrize("error", [Killed(), OSError(errno.ENOSPC, "No space left")], ids=["killed", "full"])


@STOPS
def test_a_stopped_publication_leaves_one_whole_result_and_the_next_finishes_it(tmp_path, error):
    (tmp_path / "new.txt").write_text("new")
    for home in every_stop(tmp_path, error, lambda h: publish_version(h, "old"), lambda h: publish_version(h, "new")):
        assert versions_in(result_folder(Home.existing(home.root), 2015)) in ({"old"}, {"new"})
        publish_version(home, "new")
        assert versions_in(home.results / "2015") == {"new"}
        assert [versions_in(result) for result in replaced_results(home, 2015)] == [{"old"}]
        assert [path.name for path in home.results.iterdir()] == ["2015"]


@STOPS
def test_a_stopped_stage_is_stored_whole_or_not_at_all(tmp_path, error):
    outputs = {"first": pd.DataFrame({"x": [1]}), "second": pd.DataFrame({"x": [2]})}

    def entry(home):
        return Entry(home, "stage", "2015", "abc")

    for home in every_stop(tmp_path, error, lambda _: None, lambda home: entry(home).write(outputs, {})):
        assert not entry(home).exists() or set(entry(home).tables()) == set(outputs)
        entry(home).write(outputs, {})
        assert [path.name for path in entry(home).folder.parent.iterdir()] == ["2015-abc"]


def test_the_same_result_again_replaces_nothing(tmp_path):
    home = Home.open(tmp_path / "home")
    for version in ("one", "two", "two"):
        publish_version(home, version)
    assert [versions_in(result) for result in replaced_results(home, 2015)] == [{"one"}]
    assert is_current(home, 2015, "two")
    assert not is_current(home, 2015, "one")


@pytest.mark.parametrize("text", ["my notes", "ONE", "\0\0\0", ""])
def test_a_result_that_is_edited_or_damaged_is_stale_and_is_kept(tmp_path, text):
    home = Home.open(tmp_path / "home")
    publish_version(home, "one")
    edited = home.results / "2015" / "forecast.csv"
    edited.write_text(text)
    assert not is_current(home, 2015, "one")
    publish_version(home, "one")
    assert versions_in(home.results / "2015") == {"one"}
    assert (replaced_results(home, 2015)[0] / "forecast.csv").read_text() == text


@pytest.mark.parametrize("name", ["table.parquet", "book.xlsx", "entry.json"])
@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: bytes(len(content))], ids=["emptied", "zeros"])
def test_a_damaged_stage_counts_as_missing(tmp_path, name, damage):
    entry = Entry(Home.open(tmp_path), "stage", "2015", "abc")
    entry.write({"table": pd.DataFrame({"x": [1]}), "book.xlsx": b"cells"}, {})
    assert entry.exists()
    (entry.folder / name).write_bytes(damage((entry.folder / name).read_bytes()))
    assert not entry.exists()


def test_what_one_stage_does_to_a_table_reaches_no_other(tmp_path):
    entry = Entry(Home.open(tmp_path), "stage", "2015", "abc")
    for values in ([1, 2], [3, 4]):
        entry.write({"table": pd.DataFrame({"x": values})}, {})
        table = entry.tables()["table"]
        table.loc[0, "x"] = 9
        table["y"] = 0
        assert entry.tables()["table"].to_dict("list") == {"x": values}


def test_every_published_file_is_on_disk_before_the_result_is_in_place(tmp_path, monkeypatch):
    home, flushed = Home.open(tmp_path / "home"), set()

    def note(descriptor):
        if not (home.results / "2015").exists():
            flushed.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", note)
    publish_version(home, "one")
    assert {path.stat().st_ino for path in (home.results / "2015").rglob("*")} <= flushed


def test_a_result_and_a_stage_without_checksums_are_read_and_then_kept_or_made_again(tmp_path):
    """As the first release wrote them."""
    home = Home.open(tmp_path / "home")
    publish_version(home, "old")
    result, entry = home.results / "2015", Entry(home, "stage", "2015", "abc")
    entry.write({"table": pd.DataFrame({"x": [1]})}, {})
    for path in (result / "provenance.json", entry.folder / "entry.json"):
        path.write_text(json.dumps({key: v for key, v in json.loads(path.read_text()).items() if key != "checksums"}))
    before = files_in(result)
    require_whole(result_folder(home, 2015))
    assert not entry.exists()
    publish_version(home, "new")
    assert [files_in(folder) for folder in replaced_results(home, 2015)] == [before]


def test_a_damaged_table_of_a_result_is_named(tmp_path):
    home = Home.open(tmp_path / "home")
    publish_version(home, "one")
    (home.results / "2015" / "model" / "table.parquet").write_text("two")
    with pytest.raises(InputError, match=r"table\.parquet is damaged"):
        require_whole(home.results / "2015")


def test_a_home_from_a_later_release_is_refused_and_left_alone(tmp_path):
    Home.open(tmp_path)
    assert (tmp_path / "home.toml").read_text() == "format = 1\n"
    (tmp_path / "home.toml").write_text("format = 2\n")
    with pytest.raises(InputError, match="has format 2, and this p2app reads format 1"):
        Home.open(tmp_path)
    assert (tmp_path / "home.toml").read_text() == "format = 2\n"
