"""Which lower bounds hold for which measure, and a query made ready for them."""

from dataclasses import dataclass

import numpy as np

from trajviz_engine.compiled import Floats, Ints, frozen
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.geometry.spaces import CIRCLE, FLAT, Space
from trajviz_engine.measures import recurrences as rules
from trajviz_engine.measures.aal import AAL
from trajviz_engine.measures.base import Measure, Prepared
from trajviz_engine.measures.batch import prepared
from trajviz_engine.measures.bounds import envelope
from trajviz_engine.measures.dtw import DTW
from trajviz_engine.measures.edits import EDR, ERP, LCSS
from trajviz_engine.measures.elastic import Elastic
from trajviz_engine.measures.euclidean import Euclidean
from trajviz_engine.measures.frechet import DiscreteFrechet, Frechet
from trajviz_engine.measures.nearest_segment import SSPD, Hausdorff, WithLines
from trajviz_engine.measures.rst import RST
from trajviz_engine.measures.sweeps import Corridor, corridor_limits
from trajviz_engine.search import sieve
from trajviz_engine.search.index import Index, Outline, rounding_margin
from trajviz_engine.search.open_ends import SubsequenceDTW
from trajviz_engine.search.sieve import DISTANCE, ENDS, GROUP, MISS, SQUARE, Probe, Terms


class Pruning(Parameters):
    """The stages of the cascade, in their order. They change what a search costs, never what it finds."""

    groups: bool = parameter(
        True, f"Bound {GROUP} like tracks at once, by the box round their summaries.", label="Index"
    )
    lengths: bool = parameter(True, "Every surplus point of the longer track takes an edit.", label="Lengths")
    ends: bool = parameter(True, "First points are matched, and so are last points.", label="End points")
    paa: bool = parameter(True, "The means of a track's runs against the query's envelope.", label="PAA")
    boxes: bool = parameter(True, "The query's points against a track's bounding box.", label="Bounding box")
    keogh: bool = parameter(True, "Each point of a track against the query's envelope.", label="LB-Keogh")
    abandon: bool = parameter(True, "Stop a distance as soon as it is too large.", label="Early abandoning")


EVERY_STAGE = Pruning()

_ORDERED = frozenset({"groups", "ends", "paa", "boxes", "keogh", "abandon"})
_POINTWISE = frozenset({"boxes", "keogh", "abandon"})
_SUM, _ROOT, _LARGEST = Terms(DISTANCE, sieve.SUM), Terms(SQUARE, sieve.ROOT), Terms(SQUARE, sieve.LARGEST)


@dataclass(frozen=True)
class Theory:
    """The stages that hold for a measure, and on what terms."""

    stages: frozenset[str]
    terms: Terms = _SUM
    corridor: Corridor = Corridor()  # noqa: RUF009
    resamples: bool = False
    """Whether tracks of unequal length are compared on other points than their own."""


_FIXED: dict[type[Measure], Theory] = {
    Euclidean: Theory(_ORDERED - {"boxes", "abandon"}, _ROOT, Corridor(0), resamples=True),
    Frechet: Theory(_ORDERED, _LARGEST),
    Hausdorff: Theory(_ORDERED - {"ends", "abandon"}, _LARGEST),
    SSPD: Theory(_ORDERED - {"ends", "abandon"}, Terms(DISTANCE, sieve.MEANS)),
}


def theory_of(measure: Measure, space: Space) -> Theory:
    """For known classes only, as a subclass may compute anything."""
    kind = type(measure)
    if isinstance(measure, Elastic) and kind in (DTW, AAL, LCSS, EDR, ERP, DiscreteFrechet):
        return _elastic(measure.recurrence(space), measure.corridor, space is CIRCLE)
    if isinstance(measure, RST) and kind is RST:
        return _elastic(*measure.inner_rule, False)
    if isinstance(measure, SubsequenceDTW) and kind is SubsequenceDTW:
        return Theory(frozenset({"groups", "boxes", "abandon"}), _ROOT if measure.cost == "squared" else _SUM)
    return _FIXED.get(kind, Theory(frozenset()))


def _elastic(rule: rules.Recurrence, corridor: Corridor, circular: bool) -> Theory:
    """A mean bounds its points only if the cost is convex, which neither a miss nor an angle is."""
    if isinstance(rule, rules.CommonSubsequence):
        return Theory(_POINTWISE - {"abandon"}, Terms(MISS, sieve.COMMON, reach=rule.reach), corridor)
    if isinstance(rule, rules.UnitEdits):
        return Theory(_POINTWISE | {"lengths"}, Terms(MISS, sieve.EDITS, reach=rule.reach))
    if isinstance(rule, rules.RealPenalty):
        return Theory(_POINTWISE | {"groups"}, _SUM._replace(skips=True, gap=(rule.x, rule.y, rule.z)))
    if isinstance(rule, rules.LongestLeash):
        return Theory(_ORDERED, _LARGEST)
    if isinstance(rule, rules.SumOfSquares):
        return Theory(_ORDERED, _ROOT if rule.rooted else Terms(SQUARE, sieve.SUM), corridor)
    return Theory(_ORDERED - {"paa"} if circular else _ORDERED, _SUM._replace(circular=circular), corridor)


def _outline(measure: Measure, tracks: Prepared) -> Outline:
    if isinstance(measure, RST):  # no rotation brings two points closer than their radii differ
        tracks = Prepared(frozen(np.linalg.norm(tracks.points, axis=1)[:, None]), tracks.offsets, FLAT[1])
    return Outline(tracks, tracks.lines if isinstance(tracks, WithLines) else tracks)


def takes_points_as_they_are(measure: Measure) -> bool:
    return type(measure).prepare is Measure.prepare


def _index(data: Dataset, measure: Measure) -> Index:
    return Index.of(_outline(measure, prepared(data, measure)))


_ANY_PLAIN_MEASURE = DTW()


def index_of(data: Dataset, measure: Measure) -> Index:
    """Remembered with the data. One index serves all measures that take the points as they are."""
    return data.derived(_index, _ANY_PLAIN_MEASURE if takes_points_as_they_are(measure) else measure, keep=3)


class Cascade:
    """The bounds of one query. `stages` are those that hold for it, and `active` those also switched on."""

    def __init__(
        self, data: Dataset, measure: Measure, query: Prepared, theory: Theory, pruning: Pruning
    ) -> None:
        self.index = index = index_of(data, measure)
        own = _outline(measure, query)
        n = len(own.vertices.points)
        low, high = corridor_limits(theory.corridor, n, index.usual)
        radius = max(high, -low)
        # Where every track gets a narrow envelope, the dearer bounding box has nothing to add.
        self.stages = theory.stages - {"boxes"} if index.uniform and 2 * radius < n else theory.stages
        self.active = {stage for stage in self.stages if getattr(pruning, stage)}
        self.terms, self.space = theory.terms, FLAT[own.vertices.points.shape[1]]
        self.probe = self._probe(own, radius, theory)

    def _probe(self, own: Outline, radius: int, theory: Theory) -> Probe:
        index, points = self.index, own.vertices.points
        n, usual, marks = len(points), index.usual, index.tracks.weights.shape[1]
        whole = np.array([own.lines.points.min(axis=0), own.lines.points.max(axis=0)])
        margin = rounding_margin(max(index.magnitude, np.abs(whole).max()), index.longest)
        widening = np.array([[-margin], [margin]])
        ranges = np.empty((usual + 1, *whole.shape))
        ranges[:] = widening * np.inf if theory.resamples else whole + widening
        if radius < n - 1 and not (theory.resamples and n != usual):
            rows = np.minimum(np.arange(usual), n - 1)
            ranges[:usual] = np.stack(envelope(points, radius), axis=1)[rows] + widening
        targets = np.empty((2, marks, *whole.shape))
        targets[:] = ranges[-1]
        # The PAA of the envelope, cut as the index cuts a track of the usual count.
        if usual - 2 >= marks - ENDS:
            cuts = np.arange(marks - ENDS + 1) * (usual - 2) // (marks - ENDS)
            sums = np.add.reduceat(ranges[1 : usual - 1], cuts[:-1])
            targets[1, ENDS:] = sums / (cuts[1:] - cuts[:-1])[:, None, None]
        boxes = points[:, None] + widening
        ordered = "ends" in self.stages
        if ordered:
            targets[:, 0], targets[:, 1] = boxes[0], boxes[-1]
        means = ENDS if ordered else 0, marks if "paa" in self.active else 0
        lengths, ends = "lengths" in self.active, "ends" in self.active
        return Probe(boxes, targets, ranges, lengths, ends, *means, "boxes" in self.active)

    def group_bounds(self) -> Floats:
        count = self.index.tracks.counts.size // GROUP
        if "groups" not in self.active:
            return np.zeros(count)
        every = np.arange(-(-count // GROUP))
        return sieve.sift(self.space, self.terms, self.index.groups, self.probe, every, np.inf)[1][:, -1]

    def sift(self, groups: Ints, cutoff: float) -> tuple[Ints, Floats, Floats]:
        """The tracks of some groups that stay within `cutoff`, their bounds, and how many passed each stage."""
        slots, bounds, passed = sieve.sift(
            self.space, self.terms, self.index.tracks, self.probe, groups, cutoff
        )
        return self.index.order[slots], bounds, passed

    def keogh(self, tracks: Ints, cutoff: float = np.inf) -> Floats:
        chosen = self.index.outline.vertices.chosen(tracks)
        return sieve.keogh(self.space, self.terms, self.probe, chosen, float(cutoff))
