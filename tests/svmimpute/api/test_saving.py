import datetime as dt
import hashlib
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge

import svmimpute
from svmimpute._saved import VERSION


@pytest.fixture
def path(imputer, table, tmp_path):
    path = tmp_path / "model.svmimpute"
    imputer().fit(table[:60]).save(path)
    return path


def repack(path, change, compression=zipfile.ZIP_STORED):
    """Edit a model's members and seal it again, following only the documented format."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    tree = json.loads(members["model.json"])
    change(tree, members)
    members["model.json"] = json.dumps(tree)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        archive.comment = b"svmimpute sha256:" + bytes(64)
    body = path.read_bytes()[:-64]
    path.write_bytes(body + hashlib.sha256(body).hexdigest().encode())


@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"strategy": name} for name in ("complete_rows", "mean_mode", "drop_columns")),
        {"kernel": "rbf", "C": 3.0, "columns": ["x", "y"], "inputs": {"y": ("x",), None: {"y"}}},
        {"missing_values": [pd.NA, -99], "weights": "w", "add_indicator": True},
        {"bounds": {"day": (dt.date(2019, 1, 1), None), "y": (-np.inf, np.float32(99))}},
        {"bounds": {"wait": (dt.timedelta(-1, 5), pd.Timedelta(days=9, seconds=1.5))}},
        {"not_applicable": {"y": {"n": range(1)}}, "categorical": pd.Index(["n"])},
    ],
    ids=str,
)
def test_a_loaded_imputer_is_the_one_that_was_saved(imputer, table, tmp_path, options):
    table = table.assign(
        w=np.arange(1, 201),
        n=np.arange(200) % 8,
        day=pd.date_range("2020-01-01", periods=200, tz="Asia/Tokyo").where(table.index % 9 > 0),
        wait=pd.to_timedelta(table.index, unit="h"),
        shift=pd.Categorical(
            pd.to_datetime(np.sign(table["x"]).to_numpy(), unit="D", utc=True).where(
                table.index % 6 > 0
            )
        ),
        band=pd.cut(table["x"], 3).where(table.index % 7 > 0),
    )
    fitted, path = imputer(**options).fit(table[:120]), tmp_path / "model"
    fitted.save(path)
    loaded = svmimpute.load(path)
    assert_frame_equal(loaded.transform(table), fitted.transform(table), check_exact=True)
    assert list(loaded.get_feature_names_out()) == list(fitted.get_feature_names_out())
    assert loaded.report_.to_html() == fitted.report_.to_html()
    assert str(clone(loaded).fit(table[:120]).report_) == str(fitted.report_)
    loaded.save(tmp_path / "again")
    assert svmimpute.load(tmp_path / "again").transform(table).equals(fitted.transform(table))


def test_names_that_are_not_text_survive(imputer, table, tmp_path):
    table.columns = [0, ("a", 1), pd.Timestamp("2020-01-01"), pd.Interval(0, 1)]
    fitted = imputer().fit(table)
    fitted.save(tmp_path / "model")
    assert svmimpute.load(tmp_path / "model").transform(table).equals(fitted.transform(table))


def test_the_same_fit_gives_the_same_bytes(imputer, table, path):
    before = path.read_bytes()
    imputer().fit(table[:60]).save(path)
    assert path.read_bytes() == before


def test_a_cut_or_altered_file_is_refused(path):
    whole = path.read_bytes()
    places = [*range(0, 60, 3), *range(60, len(whole), len(whole) // 60), *range(-120, 0, 3)]
    damaged = [whole + b"\n", *(whole[:place] for place in places)]
    for place in places:
        damaged.append(bytearray(whole))
        damaged[-1][place] ^= 1
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"cut short or has been altered|not a saved"):
            svmimpute.load(path)


def test_a_newer_file_is_refused_as_such(path):
    repack(path, lambda tree, _: None)
    svmimpute.load(path)
    repack(path, lambda tree, _: tree.update(version=VERSION + 1, imputer="unknown"))
    with pytest.raises(ValueError, match=f"version {VERSION + 1} .* Upgrade"):
        svmimpute.load(path)


def test_a_compressed_file_is_refused(path):
    repack(path, lambda tree, _: None, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="altered"):
        svmimpute.load(path)


class Touch:
    """Leaves a file behind if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code(path, tmp_path):
    trace, whole = tmp_path / "ran", path.read_bytes()
    pickled = io.BytesIO()
    np.save(pickled, np.array([Touch(trace)], object))
    foreign = {"type": "logging.FileHandler", "fields": {"filename": str(trace)}}
    for spoil in (
        lambda: path.write_bytes(pickle.dumps(Touch(trace))),
        lambda: repack(path, lambda _, files: files.update({"arrays/0.npy": pickled.getvalue()})),
        lambda: repack(path, lambda tree, _: tree.update(imputer=foreign)),
    ):
        path.write_bytes(whole)
        spoil()
        with pytest.raises(ValueError, match=r"altered|not a saved"):
            svmimpute.load(path)
    assert not trace.exists()


@pytest.mark.parametrize(
    "own",
    [
        {"regressor": Ridge()},
        {"classifier": LogisticRegression()},
        {"kernel": lambda X, Z: X @ Z.T},
    ],
    ids=lambda own: next(iter(own)),
)
def test_the_users_own_estimators_are_left_to_pickle(imputer, table, path, own):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"{next(iter(own))}= cannot be saved.*pickle"):
        imputer(**own).fit(table[:60]).save(path)
    assert path.read_bytes() == before


def test_an_imputer_must_be_fitted_to_be_saved(imputer, tmp_path):
    with pytest.raises(NotFittedError):
        imputer().save(tmp_path / "model")


@pytest.mark.parametrize("make", [str.encode, frozenset])
def test_bytes_and_sets_come_back_as_levels(imputer, table, tmp_path, make):
    table = table.assign(side=table["side"].map(make, na_action="ignore"))
    imputer().fit(table).save(tmp_path / "model")
    filled = svmimpute.load(tmp_path / "model").transform(table[3:4])
    assert list(filled["side"]) == [make("right" if table["x"][3] > 0 else "left")]


def test_a_loaded_report_takes_nan_for_a_name(imputer, table, tmp_path):
    fitted = imputer().fit(table.rename(columns={"y": np.nan}))
    fitted.save(tmp_path / "model")
    assert svmimpute.load(tmp_path / "model").report_.to_html() == fitted.report_.to_html()
