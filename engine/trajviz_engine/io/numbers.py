"""Cells as coordinates, and other columns as numbers where nothing is lost by it."""

import polars as pl

from trajviz_engine.io.problems import AmbiguousInput, quoted

BLANKS = ("", "na", "n/a", "nan", "nat", "null", "none", "-", "?", "#n/a", "\\n")

_THOUSANDS = {
    "point": r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$",
    "comma": r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$",
}
_PART = r"\d+(?:\.\d+)?"
_ANGLE = (
    rf"(?i)^(?<before>[-+NSEW])?(?<degrees>{_PART})(?:°(?:(?<minutes>{_PART})"
    rf"(?:'(?:(?<seconds>{_PART})(?:\"|'')?)?)?)?)?(?<after>[NSEW])?$"
)
# What word processors and East Asian keyboards make of the plain signs.
_PLAIN_SIGNS = dict(zip("−–º′’″”０１２３４５６７８９．，－", "--°''\"\"0123456789.,-"))


def blank(cells: pl.Series) -> pl.Series:
    """Which cells say that they have no value."""
    if cells.dtype == pl.String:
        return cells.str.strip_chars().str.to_lowercase().is_in(BLANKS).fill_null(True)
    return cells.is_nan().fill_null(True) if cells.dtype.is_float() else cells.is_null()


def as_text(cells: pl.Series) -> pl.Series:
    """Whole numbers lose the ".0" that a spreadsheet or a missing value gave them."""
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.Series(
            cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String
        )
    return cells.cast(pl.String)


def decimal_mark(columns: list[pl.Series], commas_are_decimal: bool) -> str:
    """Tell "point" from "comma" by the cells that can be read in one way only."""
    texts = [cells.drop_nulls().str.replace_all(r"\s", "") for cells in columns if cells.dtype == pl.String]
    cells = pl.concat(texts) if texts else pl.Series(dtype=pl.String)
    commas = cells.filter(cells.str.contains(r"^[^,]*\d,\d+([eE][-+]?\d+)?\D*$"))
    points = cells.filter(cells.str.contains(r"^[^.]*\d\.\d+([eE][-+]?\d+)?\D*$"))
    for_comma = (~commas.str.contains(_THOUSANDS["point"])).sum()
    for_point = (~points.str.contains(_THOUSANDS["comma"])).sum()
    if for_comma or for_point or not len(commas):
        return "comma" if for_comma > for_point else "point"
    if commas_are_decimal:
        return "comma"
    question = f"The comma in {quoted(commas[0])} may mark decimals or thousands."
    raise AmbiguousInput(question, "decimal", ("comma", "point"))


def as_numbers(cells: pl.Series, decimal: str = "point") -> pl.Series:
    """Float64, null where a cell is no number. Degrees may be written as 40.7N, 40°42'38"N or N 40 42.6."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Null:
        return cells.cast(pl.Float64)
    cells = as_text(cells)
    if decimal == "comma":
        if cells.str.contains(".", literal=True).any():
            return _spelled_numbers(cells, decimal)
        cells = cells.str.replace(",", ".", literal=True)
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() > cells.null_count():
        failed = (values.is_null() & cells.is_not_null()).arg_true()
        values = values.scatter(failed, _spelled_numbers(cells.gather(failed), decimal))
    return values


def _spelled_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    text = cells.str.strip_chars().str.replace_many(_PLAIN_SIGNS)
    text = text.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", "-$1$2")  # a spreadsheet's negatives
    text = text.str.replace_all(r"(\d)[\s'](\d{3})\b", "$1$2")
    grouped = text.str.contains(_THOUSANDS[decimal])
    plain = text.str.replace_all("," if decimal == "point" else ".", "", literal=True)
    text = plain.zip_with(grouped, text).str.replace_all(",", ".", literal=True)
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    # Beside a hemisphere, spaces or colons stand for the marks of degrees and minutes.
    marked = text.str.replace(r"^([^°]*?\d)[ :]+(\d)", "$1°$2").str.replace(r"(\d)[ :]+(\d)", "$1'$2")
    text = marked.zip_with(text.str.contains(r"^[NSEW]|[NSEW]$"), text)
    angle = text.str.replace_all(r"([^\d\s])\s+|\s+(\D)", "$1$2").str.extract_groups(_ANGLE).struct.unnest()
    degrees, minutes, seconds = (pl.col(name).cast(float, strict=False) for name in angle.columns[1:4])
    negative = pl.concat_str("before", "after", ignore_nulls=True).str.contains("(?i)[-SW]")
    size = degrees + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    return values.fill_null(angle.select(pl.when(negative).then(-size).otherwise(size)).to_series())


def typed(cells: pl.Series, decimal: str = "point") -> pl.Series:
    """Text as whole numbers, numbers or truth values if all of it is; 007 and long codes stay text."""
    if cells.dtype != pl.String:
        return cells
    if cells.null_count() == len(cells):
        return cells.cast(pl.Null)
    if len(cells) > 200 and typed(cells.head(200), decimal).dtype == pl.String:
        return cells
    if cells.str.contains(r"^(-?0\d|\+|-?\d{19,}$)").any():
        return cells
    text = cells.str.replace(",", ".", literal=True) if decimal == "comma" else cells
    for kind in pl.Int64, pl.Float64:
        values = text.cast(kind, strict=False)
        if values.null_count() == cells.null_count():
            return values
    if values.null_count() < len(cells) and blank(cells.filter(values.is_null())).all():
        return values
    return cells == "true" if cells.is_in(["true", "false"]).all() else cells
