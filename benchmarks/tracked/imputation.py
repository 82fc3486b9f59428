"""Time, memory and error of best guesses and of draws."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from svmimpute import SVMImputer, draw, impute

from .data import relative_error, true_and_holed


class _Impute:
    def prepare(self, rows=500, **settings):
        self.true, self.holed = true_and_holed(rows, 4)
        self.settings = {"n_jobs": 1, "progress": False, **settings}

    def time_impute(self, *params):
        impute(self.holed, **self.settings)

    def track_error(self, *params):
        return relative_error(impute(self.holed, **self.settings), self.true, self.holed)

    track_error.unit = "share of the mean's RMSE"


class ImputeByEffort(_Impute):
    param_names = ("effort",)
    params = (["fast", "balanced", "thorough"],)

    def setup(self, effort):
        self.prepare(effort=effort)


class ImputeByStrategy(_Impute):
    param_names = ("strategy",)
    params = (["complete_rows", "mean_mode", "conditional"],)

    def setup(self, strategy):
        self.prepare(strategy=strategy, effort="fast")


class ImputeByRows(_Impute):
    param_names = ("rows",)
    params = ([2000, 12_000],)  # The larger is cut into cells.

    def setup(self, rows):
        self.prepare(rows, effort="fast")

    def peakmem_impute(self, rows):
        impute(self.holed, **self.settings)


class ImputeByThreads(_Impute):
    param_names = ("threads",)
    params = ([1, 2],)

    def setup(self, threads):
        self.prepare(3000, n_jobs=threads)


class Wide:
    def setup(self):
        rng = np.random.default_rng(0)
        self.one_hole = rng.normal(size=(20, 2)) @ rng.normal(size=(2, 2000))
        self.one_hole[0, 0] = np.nan
        traits = rng.normal(size=(300, 2)) @ rng.normal(size=(2, 12))
        items = traits.argsort(axis=0).argsort(axis=0) // 30
        self.items = np.where(rng.random(items.shape) < 0.1, np.nan, items)

    def time_one_hole(self):
        impute(self.one_hole, n_jobs=1)

    def peakmem_one_hole(self):
        impute(self.one_hole, n_jobs=1)

    def time_questionnaire(self):
        impute(self.items, categorical=list(range(12)), n_jobs=1)


class Serve:
    def setup(self):
        true, _ = true_and_holed(600, 10)
        frame = pd.DataFrame(true).add_prefix("x")
        frame["sign"] = np.where(frame["x0"] > frame["x1"], "plus", "minus")
        self.imputer = SVMImputer(effort="fast", n_jobs=1).fit(frame)
        self.row = frame[:1].mask([frame.columns.isin(["x0", "sign"])])

    def time_one_row(self):
        self.imputer.transform(self.row)

    def track_saved_size(self):
        with tempfile.TemporaryDirectory() as folder:
            self.imputer.save(Path(folder) / "model")
            return (Path(folder) / "model").stat().st_size

    track_saved_size.unit = "bytes"


class Transform:
    def setup(self):
        _, self.holed = true_and_holed(20_000, 4)
        self.imputer = SVMImputer(effort="fast", n_jobs=1).fit(self.holed[:1000])

    def time_transform(self):
        self.imputer.transform(self.holed)


class Draw:
    param_names = ("rows",)
    params = ([300, 1500],)

    def setup(self, rows):
        self.true, self.holed = true_and_holed(rows, 4)

    def _draw(self):
        return list(draw(self.holed, m=2, n_jobs=1, progress=False))

    def time_draw(self, rows):
        self._draw()

    def peakmem_draw(self, rows):
        self._draw()

    def track_spread(self, rows):
        """Draws should keep the variance of the values that they stand for: the ideal is 1."""
        holes = np.isnan(self.holed)
        return float(np.mean([t[holes].var() for t in self._draw()]) / self.true[holes].var())

    track_spread.unit = "share of the true variance"
