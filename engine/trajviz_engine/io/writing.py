"""Datasets and tables as files. What `write` writes, `read` reads back the same."""

import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError, UnsuitableData
from trajviz_engine.core.files import replacing
from trajviz_engine.core.progress import chunks, in_parallel, report
from trajviz_engine.core.text import unused
from trajviz_engine.io import ground, names
from trajviz_engine.io.columns import Columns
from trajviz_engine.io.files import is_picked
from trajviz_engine.io.formats.gis import POINTS_LAYER
from trajviz_engine.io.numbers import as_text
from trajviz_engine.io.problems import quoted
from trajviz_engine.io.spreadsheets import shielded

_POINTS_A_CHUNK = 100_000
_ISO = "%Y-%m-%dT%H:%M:%S%.fZ"
_NOT_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_GPX_OPENING = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" creator="trajviz" '
    'xmlns="http://www.topografix.com/GPX/1/1" xmlns:trajviz="urn:trajviz:columns">\n'
)


def write(data: Dataset, path: str | Path) -> None:
    """Write in the format that the path's ending names; see `FORMATS`. A source of the data is never replaced."""
    target = Path(path).expanduser()
    ending = next((each for each in FORMATS if target.name.lower().endswith(each)), None)
    if ending is None:
        raise InputError(
            f"Cannot tell a format from the name {target.name!r}. End it in {', '.join(FORMATS)}."
        )
    require_not_source(target, data)
    with replacing(target) as draft:
        _WRITERS[FORMATS[ending]](data, Columns.of(data), draft)


def require_not_source(path: str | Path, data: Dataset) -> None:
    """Raise `InputError` if writing to this path would replace a file that the data was read from."""
    target = Path(path).resolve()
    for source in map(Path, data.source.paths):
        inside = source.resolve() in target.parents and is_picked(target.name)
        if target.exists() and source.exists() and (inside or target.samefile(source)):
            raise InputError(f"{path} is a source of this data, and is never changed. Choose another name.")


def write_table(frame: pl.DataFrame, path: str | Path) -> None:
    """Any table as CSV, in which text stays text when a spreadsheet opens it."""
    with replacing(Path(path).expanduser()) as draft:
        _delimited([frame], _is_ascii(frame), draft)


def _is_ascii(*frames: pl.DataFrame) -> bool:
    texts = [
        cells.cast(pl.String)
        for frame in frames
        for cells in frame
        if cells.dtype in (pl.String, pl.Categorical, pl.Enum)
    ]
    named = all(name.isascii() for frame in frames for name in frame.columns)
    return named and all((cells.str.len_bytes() == cells.str.len_chars()).all() for cells in texts)


def _delimited(parts: Iterable[pl.DataFrame], ascii_only: bool, path: Path) -> None:
    def encoded(part: tuple[int, pl.DataFrame]) -> bytes:
        index, rows = part
        titles = shielded(pl.Series(rows.columns, dtype=pl.String))
        cells = (_simple(each) for each in rows)
        safe = pl.DataFrame({t: shielded(c) if c.dtype == pl.String else c for t, c in zip(titles, cells)})
        return safe.write_csv(
            separator="\t" if ".tsv" in path.name.lower()[-7:] else ",",
            include_header=not index,
            # Excel needs the mark to see UTF-8, and some programs trip over it.
            include_bom=not index and not ascii_only,
            quote_style="non_numeric",
        ).encode()

    with gzip.open(path, "wb", 4) if path.suffix.lower() == ".gz" else path.open("wb") as stream:
        stream.writelines(in_parallel(encoded, enumerate(parts)))


def _simple(cells: pl.Series) -> pl.Series:
    """Numbers, truth values or text, which every format has."""
    if isinstance(cells.dtype, pl.Datetime):
        zoned = cells.dtype.time_zone is not None
        return cells.dt.convert_time_zone("UTC").dt.to_string(_ISO if zoned else _ISO[:-1])
    return (
        cells
        if cells.dtype.is_integer() or cells.dtype.is_float() or cells.dtype == pl.Boolean
        else as_text(cells)
    )


def _parts(data: Dataset) -> Iterator[slice]:
    for part in chunks(len(data.points), _POINTS_A_CHUNK):
        report(part.start / len(data.points), "Writing")
        yield part


def _csv(data: Dataset, columns: Columns, path: Path) -> None:
    _delimited(map(columns.rows, _parts(data)), _is_ascii(columns.tracks, columns.points), path)


def _parquet(data: Dataset, columns: Columns, path: Path) -> None:
    report(None, "Writing")
    with path.open("wb") as stream:
        columns.rows().write_parquet(stream)


def _require_plane(data: Dataset, kind: str) -> None:
    if data.dims < 2:
        raise UnsuitableData(
            f"{kind} needs two coordinates, and these are plain series. Write CSV or Parquet."
        )


def _geojson(data: Dataset, columns: Columns, path: Path) -> None:
    """A feature for each trajectory. Times and point columns are properties with a value for each point."""
    _require_plane(data, "GeoJSON")
    listed = [name for name in columns.points.columns if name not in columns.axes or name == names.HEIGHT]
    position = unused("position", listed)
    crs = {"type": "name", "properties": {"name": ground.PLANAR_WKT}}
    with path.open("w", encoding="utf-8") as stream:
        stream.write('{"type":"FeatureCollection",' + f'"crs":{json.dumps(crs)},' * (not data.geographic))
        stream.write('"features":[\n')
        done = 0
        for part in _parts(data):
            stop = int(np.searchsorted(data.offsets, part.stop, "right")) - 1
            if stop == done:
                continue
            rows = slice(int(data.offsets[done]), int(data.offsets[stop]))
            points = columns.points[rows]
            points = points.select(
                pl.concat_list(columns.axes).alias(position), *map(_simple, points[listed] if listed else ())
            )
            lists = points.group_by(
                columns.owners[rows].alias(unused("track", listed)), maintain_order=True
            ).all()
            properties = pl.DataFrame(
                [*map(_simple, columns.tracks[done:stop]), *(lists[name] for name in listed)]
            )
            # A line needs two points.
            kind = (
                pl.when(pl.col(position).list.len() > 1)
                .then(pl.lit("LineString"))
                .otherwise(pl.lit("MultiPoint"))
            )
            geometry = pl.struct(type=kind, coordinates=position)
            features = lists.select(
                type=pl.lit("Feature"), properties=properties.to_struct(), geometry=geometry
            )
            stream.write(",\n" * bool(done) + features.write_ndjson().rstrip("\n").replace("\n", ",\n"))
            done = stop
        stream.write("\n]}\n")


def _gpx(data: Dataset, columns: Columns, path: Path) -> None:
    if not data.geographic:
        raise UnsuitableData(
            "GPX holds longitude and latitude only, and this data is planar. Write another format."
        )
    tracks = columns.tracks
    ids = tracks[columns.id].alias("id")
    own = [_tag("name", ids), *([_tag("type", tracks["label"])] if "label" in tracks else [])]
    # Readers trim names, so those with spaces at an end are repeated where they stay exact.
    exact = [
        cells.set(cells.str.strip_chars() == cells, None)
        for cells in (ids, *tracks.select(pl.col("^label$")))
    ]
    attributes = tracks.drop(columns.id, "label", strict=False)
    openings = _joined("<trk>", *own, _extensions([*exact, *attributes]), "<trkseg>\n")
    height = names.HEIGHT if data.dims == 3 else names.ELEVATION
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.write(_GPX_OPENING)
        for part in _parts(data):
            points, owners = columns.points[part], columns.owners[part]
            standard = {"ele": height} if height in points and points[height].dtype.is_numeric() else {}
            standard |= {"time": "time"} if columns.time == "time" else {}
            lon = points["lon"].zip_with(points["lon"].abs() <= 180, (points["lon"] + 180) % 360 - 180)
            rest = points.drop("lon", "lat", *(name for name in standard.values() if name != names.HEIGHT))
            index = np.arange(part.start, part.stop)
            first, last = (pl.Series(data.offsets[owners.to_numpy() + end] == index + end) for end in (0, 1))
            text = _joined(
                openings.gather(owners).set(~first, None),
                *('<trkpt lat="', _decimals(points["lat"]), '" lon="', _decimals(lon), '">'),
                *(
                    _tag(tag, _decimals(points[name]) if tag == "ele" else points[name])
                    for tag, name in standard.items()
                ),
                _extensions(list(rest)),
                "</trkpt>\n",
                last.replace_strict({True: "</trkseg></trk>\n", False: ""}),
            )
            stream.write(text.str.join().item())
        stream.write("</gpx>\n")


def _decimals(values: pl.Series) -> pl.Series:
    """GPX allows no exponent."""
    text = values.cast(pl.Float64).fill_nan(None).cast(pl.String)
    rows = text.str.contains("e").arg_true()
    return text.scatter(
        rows, pl.Series([np.format_float_positional(v) for v in values.gather(rows)], dtype=pl.String)
    )


def _joined(*pieces: str | pl.Series | None) -> pl.Series:
    parts = [pl.lit(piece) for piece in pieces if piece is not None]
    return pl.select(pl.concat_str(parts, ignore_nulls=True)).to_series()


def _escaped(cells: pl.Series) -> pl.Series:
    text = _simple(cells).cast(pl.String)
    if len(unfit := text.filter(text.str.contains(_NOT_XML))):
        raise InputError(
            f"GPX cannot hold the control character in {quoted(unfit[0])}. Write another format."
        )
    return text.str.replace_many(["&", "<", ">", '"', "\r"], ["&amp;", "&lt;", "&gt;", "&quot;", "&#13;"])


def _tag(tag: str, cells: pl.Series, attributes: str = "") -> pl.Series:
    """Null where the cell is."""
    return f"<{tag}{attributes}>" + _escaped(cells) + f"</{tag}>"


def _extensions(columns: list[pl.Series]) -> pl.Series | None:
    if not columns:
        return None
    titles = _escaped(pl.Series([cells.name for cells in columns]))
    inner = _joined(
        *(_tag("trajviz:column", cells, f' name="{title}"') for cells, title in zip(columns, titles))
    )
    return "<extensions>" + inner.replace("", None) + "</extensions>"


def _geopackage(data: Dataset, columns: Columns, path: Path) -> None:
    """A layer of points that holds everything, and a layer of lines to draw."""
    import pyogrio
    import shapely

    _require_plane(data, "GeoPackage")
    taken = [name.casefold() for name in (*columns.tracks.columns, *columns.points.columns)]
    # A GeoPackage's own times end at milliseconds; finer ones are written as text.
    coarse = columns.time == "time" and (columns.points["time"].dt.epoch("us") % 1000 == 0).all()

    def add(layer: str, kind: str, shapes: np.ndarray, rows: pl.DataFrame, append: bool) -> None:
        fields = [cells if coarse and cells.name == "time" else _simple(cells) for cells in rows]
        pyogrio.raw.write(
            path,
            shapely.to_wkb(shapes),
            [_field(cells) for cells in fields],
            rows.columns,
            [cells.is_null().to_numpy() for cells in fields],
            layer=layer,
            driver="GPKG",
            geometry_type=kind + " Z" * (data.dims == 3),
            crs=ground.DEGREES if data.geographic else ground.PLANAR_WKT,
            append=append,
            layer_options={"FID": unused("fid", taken), "GEOMETRY_NAME": unused("geom", taken)},
            gdal_tz_offsets={"time": np.full(len(rows), 100)} if coarse and "time" in rows else None,  # UTC
        )

    try:
        for part in _parts(data):
            rows = columns.rows(part).drop(name for name in columns.axes if name != names.HEIGHT)
            add(POINTS_LAYER, "Point", shapely.points(data.points[part]), rows, part.start > 0)
        add("trajectories", "LineString", lines_of(data), columns.tracks, False)
    except RuntimeError as error:
        raise InputError(f"Cannot write {path.name}: {error}") from None


def _field(cells: pl.Series) -> np.ndarray:
    if cells.dtype == pl.Datetime:
        return cells.dt.cast_time_unit("ms").to_numpy()
    return (cells.fill_null(strategy="zero") if cells.dtype != pl.String else cells).to_numpy(writable=True)


def lines_of(data: Dataset) -> np.ndarray:
    """A shapely line for each trajectory; a single point is doubled to make one."""
    import shapely

    owners = np.repeat(np.arange(len(data)), data.counts)
    copies = np.where(data.counts[owners] == 1, 2, 1)
    return np.asarray(
        shapely.linestrings(np.repeat(data.points, copies, axis=0), indices=np.repeat(owners, copies))
    )


_WRITERS: dict[str, Callable[[Dataset, Columns, Path], None]] = {
    "CSV": _csv,
    "Parquet": _parquet,
    "GeoJSON": _geojson,
    "GPX": _gpx,
    "GeoPackage": _geopackage,
}
FORMATS = {
    ".csv": "CSV",
    ".csv.gz": "CSV",
    ".tsv": "CSV",
    ".parquet": "Parquet",
    ".geojson": "GeoJSON",
    ".json": "GeoJSON",
    ".gpx": "GPX",
    ".gpkg": "GeoPackage",
}
"""Ending → the format that `write` gives it."""
