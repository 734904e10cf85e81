"""A trip that the model has not seen answers all four strategies, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.figures import (
    Dots,
    Explanation,
    Fact,
    Figure,
    Layer,
    Path,
    Polygons,
    Step,
    origins,
    series,
)
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.destination.advice import STRATEGIES, Advice, Plan
from trajviz_engine.destination.explanations.city import City, share_text
from trajviz_engine.destination.grid import Cell, cell_name
from trajviz_engine.destination.model import held_out
from trajviz_engine.destination.trips import NOWHERE, Preparation, Trips, prepare
from trajviz_engine.measures.planar import ground_of

_NO_POINTS, _NO_BOXES = np.empty((0, 2)), np.empty((0, 4, 2))
# The panels share their colours, and one legend for all of them would not fit above any.
_LEGENDS: dict[str, list[Layer]] = {
    "midquery": [
        Dots(_NO_POINTS, name="hit", colour="good"),
        Dots(_NO_POINTS, name="miss", colour="bad"),
        Path(_NO_POINTS, name="true path", colour="a"),
    ],
    "gini": [
        Polygons(_NO_BOXES, 0, name="origin"),
        Polygons(_NO_BOXES, 0, name="true destination", colour="good"),
    ],
}


class Replayed(Parameters):
    """Which trip answers."""

    trip: str | None = parameter(
        None,
        "The id of one of the latest 20 % of trips, which the model is not trained on.",
        unset="a typical one",
    )


@dataclass(frozen=True, eq=False)
class Replay:
    """The `details` of a replay's explanation."""

    test: Trips
    trip: int


def explain_replay(
    data: Dataset,
    preparation: Preparation,
    plan: Plan,
    replayed: Replayed,
    cameras: Sequence[Cell] | None = None,
) -> Explanation:
    model, test = held_out(data, preparation)
    city, trip = City.of(data, preparation, prepare(data, preparation)), _chosen(data, test, replayed.trip)
    track = ground_of(data, preparation.plane)[test.tracks[trip]]
    route, end = model.grid.frame.to_plane(track.points), int(test.destinations[trip])
    goal = model.grid.cell(end)
    games = {
        key: model.replay(test, trip, cameras, **plan.values() | {"strategy": key}) for key in STRATEGIES
    }
    rounds = [
        {key: game[min(n, len(game) - 1)] for key, game in games.items()} for n in range(plan.searches + 1)
    ]

    def frame(spent: int) -> Step:
        now = rounds[spent]
        high = max(float(advice.probabilities.max()) for advice in now.values())
        right = [key for key, advice in now.items() if advice.top(1)[0].cell == goal]
        return Step(
            "Side by side",
            f"Trip {track.id} ended in {cell_name(goal)}, and its true path answers each search. "
            f"After {text.counted(spent, 'search', 'searches')} it is named by "
            f"{', '.join(right) or 'no strategy'}.",
            [_panel(city, key, advice, route, goal, high) for key, advice in now.items()],
            "\n".join(
                f"{key}: P(true cell) = {text.percent(advice.probabilities[end])}"
                for key, advice in now.items()
            ),
            counter=text.counted(spent, "search", "searches"),
        )

    belief: dict[str, Floats] = {
        key: np.array([now[key].probabilities[end] for now in rounds]) for key in STRATEGIES
    }
    doubt: dict[str, Floats] = {key: np.array([now[key].entropy for now in rounds]) for key in STRATEGIES}
    last = rounds[-1]["adaptive"].top(1)[0]
    sharpening = Step(
        "Sharpening",
        f"adaptive takes the true destination from {share_text(belief['adaptive'][0])} to "
        f"{share_text(belief['adaptive'][-1])}. One trip proves little: the Accuracy tab plays all {len(test):,}.",
        [
            _chart("True destination", {key: 100 * each for key, each in belief.items()}, "P", "%"),
            _chart("Uncertainty", doubt, "entropy", "bits"),
        ],
        "H = −Σ P log₂ P\n"
        + "\n".join(f"{key}: {each[0]:.2f} → {each[-1]:.2f} bits" for key, each in doubt.items()),
    )
    facts = [
        Fact("From", cell_name(model.grid.cell(test.origins[trip]))),
        Fact("To", cell_name(goal)),
        Fact("Last visible at", city.when(int((test.cells[trip] != NOWHERE).sum()) - 1)),
        Fact("Trained on", text.counted(len(model.trips), "earlier trip")),
    ]
    return Explanation(
        float(belief["adaptive"][-1]),
        Fact("adaptive names", f"{cell_name(last.cell)}, {'rightly' if last.cell == goal else 'wrongly'}"),
        [replace(frame(plan.searches), frames=len(rounds), frame=frame), sharpening],
        facts,
        city.notes,
        opening=0,
        details=Replay(test, trip),
        chosen=city.chosen | {"trip": track.id},
        tables={"Belief in the true destination": pl.DataFrame({"searches": range(len(rounds))} | belief)},
    )


def _chosen(data: Dataset, test: Trips, track_id: str | None) -> int:
    if track_id is None:  # the first that goes as far as three in four, whatever the strategies make of it
        reach = test.grid.apart[test.origins, test.destinations]
        return int(np.argmax(reach == np.quantile(reach, 0.75, method="lower")))
    found = np.flatnonzero(test.tracks == data.position(track_id))
    if not len(found):
        raise InputError(
            f"Trip {track_id!r} was trained on or discarded. Take one of the latest 20 %, "
            f"such as {data.table['id'][int(test.tracks[0])]!r}."
        )
    return int(found[0])


def _panel(city: City, key: str, advice: Advice, route: Floats, goal: Cell, high: float) -> Figure:
    best = advice.top(1)[0]
    marks: list[Layer] = [
        Path(route, 1.8, arrows=True, colour="a"),
        *city.outlines([goal], "", "good", 3.0),
        *city.answer_marks(advice, labelled=False),
    ]
    title = f"{key}: {cell_name(best.cell)} {'✓' if best.cell == goal else '✗'}"
    marks += _LEGENDS.get(key, ())
    heat = city.destinations(advice, "destination" * (key == "adaptive"), high=high, written=False)
    return city.figure(title, heat, marks, full=False, key=key)


def _chart(title: str, curves: dict[str, Floats], y: str, unit: str) -> Figure:
    def line(number: int, key: str) -> Path:
        values = curves[key]
        return Path(
            series(values),
            3.0 if key == "adaptive" else 1.8,
            dots=True,
            name=key * (unit == "%"),
            colour=number,
            origins=origins(a=np.arange(len(values))),
            tip=lambda n: f"{key} after {n}: {text.quantity(values[n], unit, 3)}",
        )

    top = max(float(values.max()) for values in curves.values()) or 1.0
    lines = [line(number, key) for number, key in enumerate(curves)]
    return Figure(title, lines, "chart", "searches", y, y_unit=unit, y_range=(-0.03 * top, 1.05 * top))
