"""The peer: LightGBM on the step from interpolation, with features made by hand."""

import numpy as np
import pandas as pd


def lightgbm_with_lags(holed: pd.DataFrame) -> pd.DataFrame:
    """Each model gets every measure's interpolation, step, gap lengths and unit mean."""
    from lightgbm import LGBMRegressor

    measures = list(holed.columns[2:])
    features = pd.concat({name: _features(holed, name) for name in measures}, axis=1)
    features["time", ""] = holed["time"]
    filled = holed.copy()
    for name in measures:
        inputs = features.drop(columns=[(name, "step")]).to_numpy()
        seen = holed[name].notna().to_numpy()
        model = LGBMRegressor(n_estimators=200, learning_rate=0.05, n_jobs=1, verbose=-1)
        model.fit(inputs[seen], features[name, "step"][seen])
        steps = model.booster_.predict(inputs[~seen])
        filled.loc[~seen, name] = features[name, "line"][~seen] + steps
    return filled


def _features(holed: pd.DataFrame, name: str) -> pd.DataFrame:
    """For each row, from the other rows of its unit; `step` is how far it lies from their line."""
    values, unit = holed[name], holed["unit"]
    known = pd.DataFrame({"value": values, "time": holed["time"].where(values.notna())})
    before = known.groupby(unit).shift(1).groupby(unit).ffill()
    after = known.groupby(unit).shift(-1).groupby(unit).bfill()
    since, until = holed["time"] - before["time"], after["time"] - holed["time"]
    line = before["value"] + (after["value"] - before["value"]) * since / (since + until)
    line = line.fillna(before["value"]).fillna(after["value"]).fillna(values.mean())
    others = values.groupby(unit).transform("count") - values.notna()
    mean = (values.groupby(unit).transform("sum") - values.fillna(0)) / others.replace(0, np.nan)
    return pd.DataFrame(
        {"line": line, "step": values - line, "since": since, "until": until, "mean": mean}
    )
