"""A real cluster: a scheduler and two worker processes on the loopback address."""

import logging
import os
from dataclasses import replace

import joblib
import numpy as np
import pytest

import svmimpute
from svmimpute._guess import table as table_module
from svmimpute._models.effort import EFFORTS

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
    monkeypatch.setitem(EFFORTS, "balanced", replace(EFFORTS["balanced"], cell_rows=200))
    monkeypatch.setattr(table_module, "_LONG_TABLE", 0)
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
