"""A module for each family of formats. Each turns a file into batches of rows, and interprets none."""

from collections.abc import Callable, Iterator

from trajviz_engine.io.files import File
from trajviz_engine.io.formats import arrays, delimited, documents, gis, markup, parquet, uea, workbook
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import NoTrajectories
from trajviz_engine.io.table import Batch, Log

Reader = Callable[[File, ReadOptions, Log], Iterator[Batch]]

_BY_FIRST_BYTES: dict[bytes, Reader] = {
    b"PAR1": parquet.batches,
    b"SQLite format 3\0": gis.batches,
    b"\0\0\x27\x0a": gis.batches,
    b"fgb\x03": gis.batches,
    b"\x93NUMPY": arrays.batches,
    b"\xd0\xcf\x11\xe0": workbook.batches,
}
_NEVER_TEXT = {".parquet", ".pq", ".gpkg", ".shp", ".fgb", ".npy", ".npz", ".xlsx", ".xlsm", ".kmz", ".zip"}


def batches(file: File, options: ReadOptions, log: Log) -> Iterator[Batch]:
    """The content decides the format, since endings are often wrong."""
    found = False
    for batch in _reader(file, options, log)(file, options, log):
        if len(batch.rows):
            found = True
            yield batch
    if not found:
        raise NoTrajectories("It has no rows of data.")


def _reader(file: File, options: ReadOptions, log: Log) -> Reader:
    if not file.start.strip():
        raise NoTrajectories("It is empty.")
    for magic, reader in _BY_FIRST_BYTES.items():
        if file.start.startswith(magic):
            return reader
    if file.start.startswith(b"PK\x03\x04"):
        if file.suffix in (".zip", ".kmz"):
            raise NoTrajectories("It is an archive inside an archive. Unpack the outer one first.")
        return arrays.batches if file.suffix == ".npz" else workbook.batches
    if file.start[257:262] == b"ustar":
        raise NoTrajectories("It is a tar archive. Unpack it, and open the folder.")
    if file.suffix in _NEVER_TEXT:
        raise NoTrajectories(f"It is not the {file.suffix} file that its name says.")
    with file.text(options.encoding) as stream:
        opening = stream.read(1000).lstrip()
    if opening.startswith("<") and (
        file.suffix in (".gpx", ".kml") or opening[1:2] in "?!" or ">," not in opening
    ):
        return markup.batches
    if (
        opening.startswith("{")
        or "json" in file.suffix
        or opening.replace("\n", "").replace(" ", "").startswith(("[{", "[["))
    ):
        return documents.batches
    if file.suffix in (".gpx", ".kml"):
        raise NoTrajectories(f"It is not XML, as a {file.suffix} file is.")
    if options.encoding is None and file.encoding == "Windows-1252":
        log.guess(encoding=file.encoding)
        log.note(
            f"The text is not UTF-8 and is read as {file.encoding}. If names look wrong, set the encoding."
        )
    return uea.batches if file.suffix == ".ts" else delimited.batches
