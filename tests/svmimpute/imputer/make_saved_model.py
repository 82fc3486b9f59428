"""Write the saved model that every later release must open, and the fills that it must give.

    python tests/svmimpute/imputer/make_saved_model.py

Run it when the format's version changes. The files of released versions are never remade.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import svmimpute
from svmimpute._saved import VERSION


def main():
    rng = np.random.default_rng(1)
    x = rng.uniform(-2, 2, 130).round(2)
    table = pd.DataFrame(
        {
            "x": x,
            "y": (x**2 + rng.normal(0, 0.1, len(x))).round(2),
            "count": pd.array((10 * x + 25).astype(int)),
            "band": np.select([x < -1, x < 1], ["low", "middle"], "high"),
            "day": pd.Timestamp("2024-06-01") + pd.to_timedelta((20 * x).round(), unit="D"),
        }
    )
    table = table.mask(rng.random(table.shape) < [0, 0.15, 0.15, 0.15, 0.15])
    table["y"] = table["y"].fillna(-99)
    old, new = table[:100], table[100:].copy()
    new.loc[100, "x"] = np.nan

    imputer = svmimpute.SVMImputer(missing_values={"y": -99}, bounds={"count": (0, 50)}).fit(old)
    folder = Path(__file__).parent / f"version_{VERSION}"
    folder.mkdir(exist_ok=True)
    imputer.save(folder / "model.svmimpute")
    new.to_csv(folder / "rows.csv", index=False)
    imputer.transform(new).to_csv(folder / "filled.csv", index=False)


if __name__ == "__main__":
    main()
