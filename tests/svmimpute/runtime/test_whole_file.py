import os
import subprocess
import sys

import pytest

from svmimpute._runtime.whole_file import writing


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "out.csv"
    path.write_bytes(b"earlier")
    return path


def test_the_file_changes_only_at_the_end(path):
    with writing(path) as file:
        file.write(b"later")
        file.flush()
        assert path.read_bytes() == b"earlier"
    assert path.read_bytes() == b"later"
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("failure", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failure_leaves_the_earlier_file_and_nothing_else(path, failure):
    with pytest.raises(type(failure)), writing(path) as file:
        file.write(b"half")
        raise failure
    assert path.read_bytes() == b"earlier"
    assert os.listdir(path.parent) == [path.name]


def test_a_process_that_dies_leaves_the_earlier_file(path):
    script = """
import os, sys
from svmimpute._runtime.whole_file import writing
with writing(sys.argv[1]) as file:
    file.write(b"half"), file.flush(), os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.read_bytes() == b"earlier"


@pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")
def test_links_and_modes_are_kept(path):
    path.chmod(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    with writing(link) as file:
        file.write(b"later")
    assert link.is_symlink() and path.read_bytes() == b"later"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with writing(pipe) as file:
            file.write(b"data")
        assert reader.read() == b"data" and pipe.is_fifo()


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with (
        pytest.raises(FileNotFoundError, match=r"out\.csv'$"),
        writing(tmp_path / "no" / "out.csv"),
    ):
        pass
