"""A built-in kernel in the terms of the compiled routines."""

from dataclasses import dataclass

from svmcore._checks import Floats


@dataclass(frozen=True, eq=False)
class TileForm:
    """The tiles see scale · (x − centre), and pass a dot product or distance through a link."""

    link: str
    centre: Floats
    scale: float
    bias: float = 0.0
    degree: int = 1
    n_nonzero: float | None = None
    """The usual number of non-zeros in a centred point, where it pays to skip the zeros."""

    @property
    def sparse(self) -> bool:
        return self.n_nonzero is not None

    @property
    def is_linear(self) -> bool:
        """Whether a sum of kernel rows is the row of one point, so that none need be kept."""
        return self.link == "power" and self.degree == 1 and self.bias == 0

    @property
    def work(self) -> float:
        """The cost of one kernel value, in multiply-adds."""
        if self.n_nonzero is not None:
            return 16 + 1.5 * self.n_nonzero
        return 16 + len(self.centre) * (1 if self.link in ("power", "tanh", "gaussian_dot") else 2)
