import gzip
import tracemalloc
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmimpute._files import limits
from svmimpute._files.formats import open_file
from svmimpute._files.options import Dialect
from svmimpute._files.streams import open_input, open_output
from svmimpute._files.text.charset import Charset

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
    assert Charset(iter([raw]), None).name == "utf-8"


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "utf-16-le", "utf-16", "utf-8-sig"])
def test_the_encoding_can_be_named(read, encoding):
    raw = "город,n\nМосква,1\n,2\n".encode(encoding)
    file = read(raw, encoding=encoding)
    assert file.values["город"] == ["Москва", None]
    assert file.written(город="Омск") == "город,n\nМосква,1\nОмск,2\n".encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "told", "towns"),
    [
        ("cp1251", "cp1251", ["Москва", "Омск", "Казань"]),
        ("cp1254", "cp1254", ["İstanbul", "Şanlıurfa", "Muğla"]),
        ("cp1253", "cp1253", ["Αθήνα", "Πάτρα", "Λάρισα"]),
        ("gbk", "gb18030", ["北京", "上海", "广州"]),
        ("shift_jis", "cp932", ["東京都", "大阪府", "さいたま"]),
        ("utf-16-le", "utf-16-le", ["Oslo", "Rome", "Bath"]),
    ],
)
def test_other_code_pages_are_read_and_the_encoding_is_stated(read, encoding, told, towns):
    raw = "".join(f"{i or 'n'},{towns[i % 3] if i else 'town'}\n" for i in range(31)).encode(
        encoding
    )
    file = read(raw)
    assert {*file.values["town"]} == {*towns}
    assert f"(commas, {told})" in file.summary
    assert file.written() == raw


@pytest.mark.parametrize(
    "words",
    [
        ["Pakistán", "Cerdá", "Sanmartín", "Peña"],
        ["León", "Cáceres", "Álava", "Málaga", "Castellón", "Cádiz", "Muñoz"],
        ["Israël", "Sénégal", "République", "Norvège", "Guinée"],
        ["Cauã", "Ana"],
        ["5 m³", "São Tomé"],
    ],
)
def test_western_words_that_could_be_central_european_keep_their_letters(read, words):
    raw = "".join(["n;word\n", *(f"{i};{word}\n" for i, word in enumerate(words))])
    assert read(raw.encode("cp1252")).values["word"] == words


def test_a_guessed_code_page_shows_its_letters_so_that_a_wrong_one_is_seen(read):
    raw = "n,town\n1,Poznań\n2,Gdańsk\n".encode("cp1250")
    assert "which gives ñ. If those are wrong, give --encoding" in read(raw).summary
    assert read(raw).written() == raw
    named = read(raw, encoding="cp1250")
    assert named.values["town"] == ["Poznań", "Gdańsk"]
    assert "guess" not in named.summary


@pytest.mark.parametrize(
    "towns", [["Łódź", "Kraków", "Gdańsk"], ["Plzeň", "České Budějovice", "Třebíč", "Přerov"]]
)
def test_central_european_text_is_read_in_its_own_code_page(read, towns):
    raw = "".join(["n,town\n", *(f"{i},{town}\n" for i, town in enumerate(towns))])
    file = read(raw.encode("cp1250"))
    assert file.values["town"] == towns
    assert "cp1250" in file.summary


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("shift", range(3))
def test_a_character_may_straddle_any_block(read, encoding, shift):
    towns = ["x" * (4087 + shift), *["北京", "上海", "广州"] * 20_000]
    raw = "".join(f"{town},1\n" for town in ["town", *towns]).replace("1", "n", 1).encode(encoding)
    assert read(raw).values["town"] == towns


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
@pytest.mark.parametrize("sign", "#%_.")
def test_a_header_may_start_with_a_sign(read, encoding, sign):
    file = read(f"{sign}id;price\n1;6 €\n2;7 €\n".encode(encoding))
    assert file.values == {f"{sign}id": [1, 2], "price": [6, 7]}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("n_rows", [30_000, 300_000])
def test_one_late_accent_settles_the_encoding(read, encoding, n_rows):
    raw = ("n,town\n" + "1,Oslo\n2,Rome\n" * n_rows + "3,Köln\n").encode(encoding)
    assert read(raw).values["town"][-1] == "Köln"


@pytest.mark.parametrize(
    ("raw", "named"),
    [
        ("a,b\n1,2\n".encode("utf-16")[:-1], None),
        ("a,b\né,2\n".encode("cp1252"), "utf-8"),
    ],
)
def test_text_that_cannot_be_decoded_points_to_the_option(read, raw, named):
    with pytest.raises(ValueError, match="--encoding"):
        read(raw, encoding=named)


def test_a_fill_that_the_encoding_lacks_is_refused(read):
    with pytest.raises(ValueError, match=r"'Ł', which the file's encoding \(cp1252\) lacks"):
        read("a,b\nKöln,1\n,2\n".encode("cp1252"), encoding="cp1252").written(a="Łódź")


def read_bytes(path):
    with ExitStack() as stack:
        return open_input(path, stack).read()


@pytest.fixture
def stored(tmp_path):
    def store(raw):
        (tmp_path / "table").write_bytes(raw)
        return str(tmp_path / "table")

    return store


def test_gzip_is_known_by_its_content_and_written_by_its_name(stored, tmp_path):
    assert read_bytes(stored(gzip.compress(b"a,b\n") + gzip.compress(b"1,2\n"))) == b"a,b\n1,2\n"
    with open_output(str(tmp_path / "out.CSV.GZ")) as stream:
        stream.write(b"a,b\n")
    assert gzip.decompress((tmp_path / "out.CSV.GZ").read_bytes()) == b"a,b\n"


@pytest.mark.parametrize(
    "damage", [lambda raw: raw[:-9], lambda raw: raw[:12] + b"\xff" * 4 + raw[16:]]
)
def test_damaged_gzip_is_refused(stored, damage):
    with pytest.raises(ValueError, match="cut short or damaged"):
        read_bytes(stored(damage(gzip.compress(b"a,b\n1,2\n" * 100))))


@pytest.mark.parametrize("unit", [b"x", b"1,2\n"])
def test_a_small_gzip_of_ten_gigabytes_is_refused_in_little_memory(stored, unit):
    member = gzip.compress(unit * (8 * limits.MIB // len(unit)))
    path = stored(member * 1280)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="limit of 32 MiB and 200 times"):
            read_bytes(path)
        assert tracemalloc.get_traced_memory()[1] < 100 * limits.MIB
    finally:
        tracemalloc.stop()


def test_a_line_without_an_end_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 2 * limits.MIB)
    with pytest.raises(ValueError, match="Line 2 starts a row longer than the limit of 2 MiB"):
        read(b"a\r\n" + b"x" * 20 * limits.MIB)


def test_the_size_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_BYTES", limits.MIB)
    with pytest.raises(ValueError, match="past the limit of 1 MiB"):
        read(b"a\n" + b"1\n" * limits.MIB)


@pytest.mark.parametrize(
    ("raw", "name"),
    [
        (b'{"a": 1, "b": 2}\n{"a": null, "b": 3}\n', "JSON"),
        (b'[\n  {\n    "a": 1,\n    "b": null\n  }\n]', "JSON"),
        (b"[[1, 2], [3, null]]", "JSON"),
        ('{"a": [1, null]}'.encode("utf-16"), "JSON"),
        (b"<html><table><tr><td>1,2</td></tr></table></html>", "XML or HTML"),
        (b"age  pay   site\n 31  1200  Oslo\n 45        Rome\n", "fixed-width or space-separated"),
        (b"age pay\n31 1200\n45 NA\n", "fixed-width or space-separated"),
        (b"\xd0\xcf\x11\xe0" + bytes(40), r"an \.xls workbook"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "protected by a password"),
        (b"\x1c" + bytes(7) + b"ENCRYPTEDSAV", "protected by a password"),
        (b"PARE" + bytes(40), "protected by a password"),
        (b"\x28\xb5\x2f\xfd" + bytes(40), "packed with zstd"),
    ],
)
def test_what_is_not_read_is_refused_by_name(stored, raw, name):
    with pytest.raises(ValueError, match=f"The file is {name}"), ExitStack() as stack:
        open_file(stored(raw), Dialect(), stack)
