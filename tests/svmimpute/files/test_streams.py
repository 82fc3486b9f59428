import gzip
import tracemalloc
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmimpute._files import limits
from svmimpute._files.charset import decode
from svmimpute._files.streams import open_output, read_bytes

TEXTS = [
    "city;price\nSão Paulo;€ 30\nZürich;\nKöln;€ 5\n",
    "t°;price\n1°;£4\n2°;\n3°;£5\n",
    "a;price\ncafé;1\xa0234\nx;\ny;2\xa0000\n",
]


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("", "cp1252")]
    + [("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")],
)
def test_a_file_is_written_back_in_the_encoding_that_was_read(read, text, mark, encoding):
    clean, file = read(text, encoding="utf-8"), read((mark + text).encode(encoding))
    assert file.values == clean.values
    assert file.written(price=7) == (mark + clean.written(price=7).decode()).encode(encoding)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text("ab1,;?#%\n éßÅ€°µ’ıЖ東😀", max_size=12), max_size=6))
def test_utf8_is_never_taken_for_something_else(cells):
    raw = ("a,b\n" + ",".join(cells)).encode()
    assert decode(raw, None)[0] == raw


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "utf-16-le", "utf-16", "utf-8-sig"])
def test_the_encoding_can_be_named(read, encoding):
    raw = "город,n\nМосква,1\n,2\n".encode(encoding)
    file = read(raw, encoding=encoding)
    assert file.values["город"] == ["Москва", None]
    assert file.written(город="Омск") == "город,n\nМосква,1\nОмск,2\n".encode(encoding)


@pytest.mark.parametrize(
    ("raw", "named"),
    [
        ("都市,n\n東京、大阪,1\n".encode("shift_jis"), None),
        ("a,b\n1,2\n".encode("utf-16-le"), None),
        ("a,b\né,2\n".encode("cp1252"), "utf-8"),
    ],
)
def test_text_that_cannot_be_decoded_points_to_the_option(read, raw, named):
    with pytest.raises(ValueError, match="--encoding"):
        read(raw, encoding=named)


def test_a_fill_that_the_encoding_lacks_is_refused(read):
    with pytest.raises(ValueError, match=r"'Ł', which the file's encoding \(cp1252\) lacks"):
        read("a,b\nKöln,1\n,2\n".encode("cp1252")).written(a="Łódź")


@pytest.fixture
def stored(tmp_path):
    def store(raw):
        (tmp_path / "table").write_bytes(raw)
        return str(tmp_path / "table")

    return store


def test_gzip_is_known_by_its_content_and_written_by_its_name(stored, tmp_path):
    assert read_bytes(stored(gzip.compress(b"a,b\n") + gzip.compress(b"1,2\n"))) == b"a,b\n1,2\n"
    with ExitStack() as stack:
        open_output(str(tmp_path / "out.CSV.GZ"), stack).write(b"a,b\n")
    assert gzip.decompress((tmp_path / "out.CSV.GZ").read_bytes()) == b"a,b\n"


@pytest.mark.parametrize(
    "damage", [lambda raw: raw[:-9], lambda raw: raw[:12] + b"\xff" * 4 + raw[16:]]
)
def test_damaged_gzip_is_refused(stored, damage):
    with pytest.raises(ValueError, match="cut short or damaged"):
        read_bytes(stored(damage(gzip.compress(b"a,b\n1,2\n" * 100))))


@pytest.mark.parametrize(
    ("unit", "limit"),
    [(b"x", "limit of 16 MiB"), (b",", "limit of 16 MiB"), (b"1,2\n", "limit of 200 times")],
)
def test_a_small_gzip_of_ten_gigabytes_is_refused_in_little_memory(stored, unit, limit):
    member = gzip.compress(unit * (8 * limits.MIB // len(unit)))
    path = stored(member * 1280)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=limit):
            read_bytes(path)
        assert tracemalloc.get_traced_memory()[1] < 100 * limits.MIB
    finally:
        tracemalloc.stop()


def test_the_line_limit_is_exact(stored, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 2 * limits.MIB)
    raw = b"a\r\n" + b"x" * limits.LINE_BYTES + b"\r\ny"
    assert read_bytes(stored(raw)) == raw
    with pytest.raises(ValueError, match="line is longer than the limit of 2 MiB"):
        read_bytes(stored(raw.replace(b"x", b"xx", 1)))


def test_the_size_limit(stored, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MIB)
    with pytest.raises(ValueError, match="larger than the limit of 1 MiB"):
        read_bytes(stored(b"1\n" * limits.MIB))


def test_a_workbook_is_named_as_such(stored):
    with pytest.raises(ValueError, match=r"is a workbook.*as CSV"):
        read_bytes(stored(b"PK\x03\x04" + bytes(40)))
