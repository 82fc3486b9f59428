"""Time, memory and error of best guesses and of draws."""

import numpy as np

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
