"""Keeping text from running as a formula when a CSV file is opened in a spreadsheet."""

import polars as pl

_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"^-\d+(\.\d+)?$"


def shielded(cells: pl.Series) -> pl.Series:
    """Text that a spreadsheet would evaluate gets an apostrophe before it."""
    if not cells.str.contains(f"^{_FORMULA}").any():
        return cells
    return cells.zip_with(cells.str.contains(_NUMBER), cells.str.replace(f"^({_FORMULA})", "'$1"))


def unshielded(cells: pl.Series) -> pl.Series:
    return cells.str.replace(f"^'({_FORMULA})", "$1")
