"""The most that a file may hold."""

MIB = 2**20

LINE_BYTES = 16 * MIB
COLUMNS = 20_000
# For a table that is held in memory.
WHOLE_BYTES = 4096 * MIB
WHOLE_CELLS = 500_000_000
# Tables pack 3 to 30 times, and gzip can reach 1,000. Small files may pack as well as they like.
PACKING_RATIO = 200
ANY_RATIO_BYTES = 32 * MIB


def size(n_bytes: int) -> str:
    """A limit in words."""
    return f"{n_bytes // MIB:,} MiB"


def check_columns(count: int, where: str) -> None:
    """Refuse a table that is too wide."""
    if count > COLUMNS:
        raise ValueError(
            f"{where} has {count:,} columns, and the limit is {COLUMNS:,}. "
            "Leave out the columns that are not needed."
        )


def check_whole(n_bytes: int, n_cells: int) -> None:
    """Refuse to hold a table that is too large."""
    if n_bytes > WHOLE_BYTES or n_cells > WHOLE_CELLS:
        raise ValueError(
            f"The table is past the limit of {size(WHOLE_BYTES)} or {WHOLE_CELLS:,} cells for one "
            "that is held in memory. Only fill and fit take more, from CSV, Parquet or Feather; "
            "with groups= or time=, split the file between groups."
        )


def check_packing(unpacked: int, packed: int, any_ratio: int = ANY_RATIO_BYTES) -> None:
    """Refuse a small file that stands for a vast one."""
    if unpacked > max(any_ratio, PACKING_RATIO * packed):
        raise ValueError(
            f"The file unpacks to more than the limit of {size(any_ratio)} and {PACKING_RATIO} "
            "times its size. If it is a real table, save it unpacked first."
        )
