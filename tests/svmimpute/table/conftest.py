import numpy as np
import pytest

from svmimpute._options import Controls
from svmimpute._table import code_table


@pytest.fixture
def copy_first():
    """Fill each hole with its column's first observed value, through the coding alone.

    The right result is then known without any model, for every type of column.
    """

    def fill(table, fitted_on=None, **controls):
        schema, coded, _ = code_table(
            table if fitted_on is None else fitted_on, Controls(**controls)
        )
        first = [column[~np.isnan(column)][0] for column in coded.values.T]
        values = schema.encode(table).values
        return schema.restore(table, np.where(np.isnan(values), first, values))

    return fill
