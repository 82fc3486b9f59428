"""A real cluster: a scheduler and two worker processes on the loopback address."""

import logging
import os
import warnings
from contextlib import suppress
from dataclasses import replace

import joblib
import numpy as np
import pytest

import svmimpute
from svmimpute._models.effort import EFFORTS
from svmimpute._table import sampling

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def count_tasks(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_columns_on_a_cluster_give_the_same_fills(client, fill, hide, curved):
    holed, before = hide(curved(400)), count_tasks(client)
    with joblib.parallel_config(backend="dask"):
        remote = fill(holed, {4: 3}, n_jobs=None)
    assert count_tasks(client) - before == 5
    np.testing.assert_array_equal(remote.values, fill(holed, {4: 3}).values)


def test_cells_on_a_cluster_give_the_same_fills(client, fill, hide, curved, monkeypatch):
    monkeypatch.setitem(EFFORTS, "balanced", replace(EFFORTS["balanced"], cell_rows=25))
    monkeypatch.setattr("svmimpute._inputs.design.LONG_ROWS", 0)
    holed, before = hide(curved(700), columns=[3, 4]), count_tasks(client)
    with joblib.parallel_config(backend="dask"):
        remote = fill(holed, {4: 3}, n_jobs=None)
    assert count_tasks(client) - before >= 8
    np.testing.assert_array_equal(remote.values, fill(holed, {4: 3}).values)


def test_draws_on_a_cluster_are_the_same(client, hide, curved):
    holed, before = hide(curved(100)[:, :3]), count_tasks(client)
    with joblib.parallel_config(backend="dask"):
        remote = list(svmimpute.draw(holed, m=3))
    assert count_tasks(client) - before >= 3
    np.testing.assert_array_equal(remote, list(svmimpute.draw(holed, m=3)))


def test_losing_a_worker_in_mid_run_changes_nothing(client, fill, hide, curved, tmp_path):
    marker, home = tmp_path / "lost", os.getpid()

    def kernel(X, Z):
        """The first worker to get here dies on the spot, in the middle of its column."""
        if os.getpid() != home:
            try:
                marker.touch(exist_ok=False)
                os._exit(1)
            except FileExistsError:
                pass
        return (1 + X @ Z.T) ** 2

    holed, before = hide(curved(200)), set(client.run(os.getpid).values())
    with joblib.parallel_config(backend="dask"):
        remote = fill(holed, {4: 3}, n_jobs=None, kernel=kernel)
    assert len(before - set(client.run(os.getpid, on_error="ignore").values())) == 1
    np.testing.assert_array_equal(remote.values, fill(holed, {4: 3}, kernel=kernel).values)


@pytest.mark.parametrize("lost_while", ["fitting", "filling"])
def test_a_dask_frame_is_filled_where_it_lies(client, tmp_path, monkeypatch, lost_while):
    import dask.dataframe as dd
    import pandas as pd

    monkeypatch.setattr(sampling, "SAMPLE_CELLS", 0)
    monkeypatch.setattr(sampling, "_FEWEST_ROWS", 200)
    fuse, home = tmp_path / "fuse", os.getpid()

    def part(k):
        """Made on a worker, which dies on the spot if it finds the fuse."""
        (tmp_path / f"{os.getpid()}.pid").touch()
        if k == 5:
            with suppress(FileNotFoundError):
                fuse.unlink()
                os._exit(1)
        x = np.random.default_rng(k).uniform(0, 6, 500)
        y = np.where(np.arange(500) % 5, np.sin(x), np.nan)
        return pd.DataFrame({"x": x, "y": y}, 500 * k + np.arange(500))

    client.wait_for_workers(2)
    table = dd.from_map(part, range(12), meta={"x": float, "y": float})
    before = set(client.run(os.getpid).values())
    if lost_while == "fitting":
        fuse.touch()
    filled = svmimpute.impute(table)
    if lost_while == "filling":
        fuse.touch()
    filled.to_parquet(tmp_path / "filled")
    makers = {int(path.stem) for path in tmp_path.glob("*.pid")}
    assert home not in makers and makers & before
    lost = before - set(client.run(os.getpid, on_error="ignore").values())
    assert len(lost) == 1
    remote = pd.read_parquet(tmp_path / "filled").sort_index()
    assert (remote.y - np.sin(remote.x)).abs().max() < 0.1
    with dask.config.set(scheduler="synchronous"), warnings.catch_warnings(action="ignore"):
        local = svmimpute.impute(table).compute()
    np.testing.assert_array_equal(remote, local)
