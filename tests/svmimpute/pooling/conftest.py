import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf


def completed(k):
    """Forty rows made without random numbers, so that R makes the same ones."""
    i = np.arange(1, 41)
    a, b, c = np.sin(i), np.cos(1.7 * i), i % 5 / 5
    y = 1 + 0.5 * a + 0.2 * b + 0.1 * c + np.sin(2.9 * i)
    a, b = np.where(i % 3, a, np.sin(i * (k + 1))), np.where(i % 4, b, np.cos(i * k))
    return pd.DataFrame({"y": y, "a": a, "b": b, "c": c}).assign(
        high=(y > 1).astype(float),
        f=np.array(["p", "q", "r"])[np.where(i % 7, i // 2, i + k) % 3],
        time=np.exp(-y),
        event=(i % 4 != 1).astype(float),
        g=i % 5,
        z=y + 2 * np.sin(i % 5),
    )


@pytest.fixture(scope="session")
def tables():
    return [completed(k) for k in range(1, 6)]


@pytest.fixture(scope="session")
def fits(tables):
    return [smf.ols("y ~ a + b + c", table).fit() for table in tables]
