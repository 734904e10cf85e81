"""The largest input that is read. Each is checked before the work that it guards; see docs/formats.md."""

from trajviz_engine.core.errors import InputError

MEGABYTE = 1 << 20
GIGABYTE = 1 << 30

FILE_BYTES = 32 * GIGABYTE
DOCUMENT_BYTES = 2 * GIGABYTE
"""JSON, XML and workbooks, which take several times their size in memory."""
PACKING_RATIO = 250
"""Real tables pack 4 to 40 times."""
ANY_RATIO_BYTES = 64 * MEGABYTE
LINE_BYTES = 64 * MEGABYTE
ROWS = 500_000_000
COLUMNS = 2_000
SHEET_CELLS = 100_000_000
FILES = 200_000
NESTING = 200


def require_at_most(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"It has more than {limit:,} {what}, which is the limit.")


def require_size(size: int, limit: int, packed: int | None = None) -> None:
    """`packed` is what these bytes took up in an archive."""
    if size > limit:
        raise InputError(f"It holds more than {limit / GIGABYTE:g} GB, which is the limit. Split it.")
    if packed is not None and size > max(ANY_RATIO_BYTES, PACKING_RATIO * packed):
        raise InputError(
            f"It unpacks to more than {PACKING_RATIO} times its size, which is the limit. "
            "If you trust it, unpack it first."
        )
