"""Write survey.csv: 400 invented respondents, with holes. Run it with no arguments."""

import csv
from pathlib import Path

import numpy as np

N = 400
REGIONS = np.array(["north", "east", "south", "west"])
EDUCATION = np.array(["school", "college", "degree"])


def invent(rng: np.random.Generator) -> dict[str, list[str]]:
    """Answers that depend on one another, some of them along curves."""
    age = rng.integers(18, 80, N)
    region = rng.integers(0, 4, N)
    schooling = np.digitize(rng.normal(size=N) - (age - 45) / 40, [-0.3, 0.7])
    works = rng.random(N) < np.where(age < 66, 0.88, 0.1)
    hours = np.where(works, rng.normal(40 - ((age - 42) / 8) ** 2, 4), 0)
    wage = 14 * np.exp(0.3 * schooling - ((age - 50) / 40) ** 2 + 0.08 * region)
    income = (9000 + 2500 * schooling + 48 * hours * wage) * rng.lognormal(0, 0.1, N)
    rent = (280 + 0.011 * income + 70 * region) * rng.lognormal(0, 0.08, N)
    satisfaction = 3 + 2.2 * np.log(income / rent / 35) + rng.normal(0, 0.5, N)
    days = 14 * region + rng.integers(0, 12, N)
    interviewed = np.datetime64("2025-03-03") + days.astype("m8[D]")
    return {
        "id": [f"R{number:03}" for number in range(1, N + 1)],
        "interviewed": interviewed.astype(str).tolist(),
        "region": REGIONS[region].tolist(),
        "age": age.astype(str).tolist(),
        "education": EDUCATION[schooling].tolist(),
        "employed": np.where(works, "yes", "no").tolist(),
        "hours": [f"{value:.0f}" for value in hours],
        "income": [f"{value:.0f}" for value in income],
        "rent": [f"{value:.2f}" for value in rent],
        "satisfaction": [f"{value:.0f}" for value in satisfaction.clip(1, 5)],
    }


def main() -> None:
    rng = np.random.default_rng(2025)
    columns = invent(rng)
    shares = {"region": 0.04, "education": 0.08, "hours": 0.06, "rent": 0.1, "satisfaction": 0.05}
    # The older a respondent, the likelier the income is withheld.
    chances = shares | {"income": np.array(columns["age"], float) / 300}
    for name, chance in chances.items():
        for row in np.flatnonzero(rng.random(N) < chance):
            columns[name][row] = ""
    with open(Path(__file__).with_name("survey.csv"), "w", encoding="utf-8", newline="") as file:
        rows = zip(*columns.values(), strict=True)
        csv.writer(file, lineterminator="\n").writerows([columns, *rows])


if __name__ == "__main__":
    main()
