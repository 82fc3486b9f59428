"""Time and peak memory of fit and predict, along one setting at a time."""

from svmcore import SVC, SVR

from .data import rows_and_target


class _Fit:
    """Fits the model that `prepare` sets up."""

    def prepare(self, model="SVR", rows=3000, features=20, **parameters):
        self.X, self.y = rows_and_target(rows, features)
        if model == "SVC":
            self.y = self.y.argsort().argsort() * 4 // rows  # Four classes of one size.
        self.svm = {"SVC": SVC, "SVR": SVR}[model](**{"n_jobs": 1, **parameters})

    def time_fit(self, *params):
        self.svm.fit(self.X, self.y)

    def peakmem_fit(self, *params):
        self.svm.fit(self.X, self.y)


class _Predict:
    """Predicts with the model that `prepare` fits."""

    def prepare(self, model="SVR", rows=10_000, features=20, **parameters):
        fit = _Fit()
        fit.prepare(model, 2000, features, **parameters)
        self.svm = fit.svm.fit(fit.X, fit.y)
        self.X, _ = rows_and_target(rows, features)

    def time_predict(self, *params):
        self.svm.predict(self.X)

    def peakmem_predict(self, *params):
        self.svm.predict(self.X)


class _ByFeatures:
    param_names = ("features",)
    params = ([4, 32, 256],)

    def setup(self, features):
        self.prepare(features=features)


class _ByKernel:
    param_names = ("kernel",)
    params = (["linear", "poly", "rbf", "exponential", "imq"],)

    def setup(self, kernel):
        self.prepare(kernel=kernel)


class _ByThreads:
    param_names = ("threads",)
    params = ([1, 2],)

    def setup(self, threads):
        self.prepare(rows=8000, n_jobs=threads)


class FitByRows(_Fit):
    param_names = ("model", "rows")
    params = (["SVC", "SVR"], [100, 2000, 10_000])

    def setup(self, model, rows):
        self.prepare(model, rows)


class FitByFeatures(_ByFeatures, _Fit):
    pass


class FitByKernel(_ByKernel, _Fit):
    pass


class FitByThreads(_ByThreads, _Fit):
    pass


class FitBySolver(_Fit):
    param_names = ("solver",)
    params = (["smo", "chunking", "interior_point", "active_set"],)

    def setup(self, solver):
        self.prepare(rows=500, features=5, C=100, solver=solver)


class FitByCacheSize(_Fit):
    param_names = ("megabytes",)
    params = ([1, 20, 200],)

    def setup(self, megabytes):
        self.prepare(rows=4000, features=128, C=10, cache_size=megabytes)


class PredictByRows(_Predict):
    param_names = ("model", "rows")
    params = (["SVC", "SVR"], [1, 50_000])

    def setup(self, model, rows):
        self.prepare(model, rows)


class PredictByFeatures(_ByFeatures, _Predict):
    pass


class PredictByKernel(_ByKernel, _Predict):
    pass


class PredictByThreads(_ByThreads, _Predict):
    pass
