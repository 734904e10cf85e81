"""GPX and KML. The XML is read as a stream, so a long track never is a tree in memory."""

from collections.abc import Iterator
from itertools import chain
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import polars as pl

from trajviz_engine.core.errors import InputError
from trajviz_engine.core.text import counted, unused
from trajviz_engine.io import ground, limits, names
from trajviz_engine.io.files import File
from trajviz_engine.io.options import ReadOptions
from trajviz_engine.io.problems import NoTrajectories, parsing, quoted
from trajviz_engine.io.table import LINE, PART, Batch, Log, column_names, in_batches

Cells = dict[str, str | None]

_GPX_NAMES = {"ele": names.ELEVATION, "name": "point_name"}
_GPX_TRACK_NAMES = {"name": "id", "type": "label", "desc": "description"}
_WANTED = {"trkpt", "rtept", "wpt", "trkseg", "trk", "rte", "Placemark"}


class _Tracks:
    """Collects points, column by column, and the attributes of the tracks that they make."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        self._columns: dict[str, list[str | None]] = {}
        self._owners: list[int] = []
        self._segments: list[int] = []
        self._tracks: list[Cells] = []

    def add(self, element: Element, cells: Cells, segment: int = 1) -> None:
        self._segments.append(segment)
        for name, cell in cells.items():
            column = self._columns.setdefault(name, [])
            column += [None] * (len(self.lines) - len(column))
            column.append(cell)
        limits.require_at_most(len(self._columns), limits.COLUMNS, "columns")
        self.lines.append(int(element.attrib[LINE]))

    def close(self, attributes: Cells) -> None:
        """The points added since the last call are one trajectory."""
        if len(self.lines) > len(self._owners):
            self._owners += [len(self._tracks)] * (len(self.lines) - len(self._owners))
            self._tracks.append(attributes)

    def batches(self) -> Iterator[Batch]:
        self.close({})
        if max(self._segments) > 1:
            self._columns[unused("segment", self._columns)] = list(map(str, self._segments))
        keys = dict.fromkeys(["id", *(key for track in self._tracks for key in track)])
        limits.require_at_most(len(keys), limits.COLUMNS, "columns")
        owners = pl.Series(PART, self._owners, pl.UInt32)
        columns = [
            pl.Series([track.get(key) for track in self._tracks], dtype=pl.String).gather(owners)
            for key in keys
        ]
        columns += [
            pl.Series(cells + [None] * (len(owners) - len(cells)), dtype=pl.String)
            for cells in self._columns.values()
        ]
        rows = pl.DataFrame(dict(zip(column_names([*keys, *self._columns]), columns)))
        rows = rows.with_columns(owners, pl.Series(LINE, self.lines, pl.UInt32))
        known = {"id": "id", "x": "lon", "y": "lat", "crs": ground.DEGREES}
        timed = any(name in rows and rows[name].count() for name in ("time", names.ELAPSED))
        return in_batches(rows, known=known if timed else known | {"time": "none"}, text=True)


def batches(file: File, options: ReadOptions, log: Log) -> Iterator[Batch]:
    elements = _elements(file)
    root = next(elements).tag
    if root not in ("gpx", "kml", "Document", "Folder"):
        raise NoTrajectories(f"It is XML, but neither GPX nor KML: it starts with {quoted(root)}.")
    tracks, marks = _Tracks(), _Tracks()
    timed_marks = (_gpx if root == "gpx" else _kml)(elements, tracks, marks, log)
    if tracks.lines:
        log.drop("a waypoint or marker beside the tracks", marks.lines)
    elif not marks.lines:
        raise NoTrajectories("It holds no tracks, routes or lines.")
    elif 2 * timed_marks <= len(marks.lines):
        raise NoTrajectories(f"It holds {counted(len(marks.lines), 'waypoint')} without times, and no track.")
    else:
        log.note("It has no track, so its waypoints are joined in time order.")
    yield from (tracks if tracks.lines else marks).batches()


def _elements(file: File) -> Iterator[Element]:
    """The root as it opens, then each wanted element as it closes. Tags lose their prefixes."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    ready: list[Element] = []
    open_elements: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        attributes[LINE] = str(parser.CurrentLineNumber)
        open_elements.append(builder.start(tag.rpartition(":")[2], attributes))
        if len(open_elements) == 1:
            ready.append(open_elements[0])
        limits.require_at_most(len(open_elements), limits.NESTING, "levels of nesting")

    def end(_: str) -> None:
        element = builder.end(open_elements.pop().tag)
        if element.tag in _WANTED and open_elements:
            ready.append(element)
            del open_elements[-1][-1]

    def refuse_entities(*_: object) -> None:
        raise InputError("It declares XML entities, which GPX and KML never do.")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entities
    with (
        file.open(limits.DOCUMENT_BYTES) as content,
        parsing("XML", expat.ExpatError, ValueError, LookupError),
    ):
        blocks = iter(lambda: content.read(limits.MEGABYTE // 4), b"")
        for block in chain([next(blocks).lstrip()], blocks, [b""]):
            parser.Parse(block, not block)
            yield from ready
            ready.clear()


def _text(element: Element | None) -> str | None:
    return None if element is None else (element.text or "").strip() or None


def _leaves(element: Element, renamed: dict[str, str]) -> Cells:
    """The values below an element, extensions included. trajviz writes its own as `column`."""
    return {
        leaf.get("name", "") if leaf.tag == "column" else renamed.get(leaf.tag, leaf.tag): (
            leaf.text if leaf.tag == "column" else _text(leaf)
        )
        for leaf in element.iter()
        if leaf is not element and not len(leaf) and leaf.text
    }


def _gpx(elements: Iterator[Element], tracks: _Tracks, marks: _Tracks, log: Log) -> int:
    """The segments of a track make one trajectory, and are numbered in a column."""
    segment, timed_marks = 1, 0
    for element in elements:
        if element.tag == "trkseg":
            segment += 1
        elif element.tag in ("trk", "rte"):
            kind: Cells = {"kind": "route"} if element.tag == "rte" else {}
            tracks.close(_leaves(element, _GPX_TRACK_NAMES) | kind)
            segment = 1
        else:
            cells: Cells = {"lon": element.get("lon"), "lat": element.get("lat")}
            cells |= _leaves(element, _GPX_NAMES)
            if cells.get(names.HEIGHT, "") == cells.get(names.ELEVATION):
                del cells[names.ELEVATION]
            if element.tag == "wpt":
                marks.add(element, cells)
                timed_marks += "time" in cells
                continue
            if element.tag == "rtept":
                cells.pop("time", None)  # when the waypoint was made, not when anyone was there
            tracks.add(element, cells, segment)
    return timed_marks


def _kml(elements: Iterator[Element], tracks: _Tracks, marks: _Tracks, log: Log) -> int:
    """A placemark is one trajectory, however many tracks or lines it has."""
    timed_marks = 0
    for placemark in elements:
        attributes: Cells = {
            each.get("name", ""): _text(each.find("value")) for each in placemark.iter("Data")
        }
        attributes |= {each.get("name", ""): _text(each) for each in placemark.iter("SimpleData")}
        parts = list(placemark.iter("Track")) or list(placemark.iter("LineString"))
        for segment, part in enumerate(parts, 1):
            for element, cells in _kml_track(part) if part.tag == "Track" else _kml_line(part):
                tracks.add(element, cells, segment)
        if parts:
            tracks.close(attributes | {"id": _text(placemark.find("name"))})
        elif (point := next(placemark.iter("Point"), None)) is not None:
            time = _text(placemark.find("TimeStamp/when")) or _text(placemark.find("TimeSpan/begin"))
            for element, cells in _kml_line(point):
                marks.add(element, cells | {"time": time})
                timed_marks += time is not None
        else:
            log.drop("not a point or a line", [int(placemark.attrib[LINE])])
    return timed_marks


def _kml_track(track: Element) -> Iterator[tuple[Element, Cells]]:
    positions = track.findall("coord")
    series = {each.get("name", ""): each.findall("value") for each in track.iter("SimpleArrayData")}
    series = {name: values for name, values in series.items() if len(values) == len(positions)}
    if stamps := track.findall("when"):
        if len(stamps) != len(positions):
            line = track.attrib[LINE]
            raise InputError(
                f"The track in line {line} has {len(positions)} positions but {len(stamps)} times."
            )
        series["time"] = stamps
    for index, position in enumerate(positions):
        cells = _position((position.text or "").replace(",", " ").split())
        yield position, cells | {name: _text(values[index]) for name, values in series.items()}


def _kml_line(shape: Element) -> Iterator[tuple[Element, Cells]]:
    for element in shape.findall("coordinates"):
        for position in ",".join(part.strip() for part in (element.text or "").split(",")).split():
            yield element, _position(position.split(","))


def _position(numbers: list[str]) -> Cells:
    return {"lon": None, "lat": None} | dict(zip(("lon", "lat", names.ELEVATION), numbers))
