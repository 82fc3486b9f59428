"""The most that a file may hold."""

MIB = 2**20

FIELD_BYTES = 8 * MIB
LINE_BYTES = 16 * MIB
COLUMNS = 20_000
FILE_BYTES = 4096 * MIB
PARQUET_CELLS = 500_000_000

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
