"""The desk: one vehicle, the answers so far, and the next searches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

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
    boxes,
    origins,
    series,
)
from trajviz_engine.core.parameters import Parameters, parameter
from trajviz_engine.destination.adaptive import MOST
from trajviz_engine.destination.advice import Advice, Plan, surprisal, time_of_day
from trajviz_engine.destination.explanations.city import City, bits, share_text
from trajviz_engine.destination.grid import Cell, cell_name
from trajviz_engine.destination.model import model_of
from trajviz_engine.destination.trips import Preparation, Trips

_BARS = 6


class Vehicle(Parameters):
    """Where and when the vehicle set out."""

    origin: tuple[float, ...] | None = parameter(
        None, "Longitude and latitude, or x and y. A click on the map sets it.", unset="busiest"
    )
    departure: str | None = parameter(
        None,
        "The time of day on the data's clock (UTC), such as 08:30. adaptive favours trips of that part of the day.",
        unset="any time",
    )

    def check(self) -> None:
        if self.origin is not None and len(self.origin) != 2:
            raise InputError("origin must be two numbers: longitude and latitude, or x and y.")
        if self.departure is not None:
            time_of_day(self.departure)


@dataclass(frozen=True, eq=False)
class Desk:
    """The `details` of the desk's explanation."""

    trips: Trips
    advice: Advice


def explain_desk(
    data: Dataset,
    preparation: Preparation,
    plan: Plan,
    vehicle: Vehicle,
    answers: Sequence[Sequence[Any]] = (),
    cameras: Sequence[Cell] | None = None,
) -> Explanation:
    model = model_of(data, preparation)
    city, origin, notes = City.of(data, preparation, model.trips), model.busiest_origin, []
    if vehicle.origin is not None:
        try:
            origin = model.grid.cell_at(*vehicle.origin)
        except InputError as error:
            notes.append(f"{error} The busiest origin is shown.")
    if vehicle.departure is not None and not model.trips.clock:
        notes.append("The data has no clock times, so the departure time changes no estimate.")
    advice = model.recommend(origin, answers, vehicle.departure, cameras, **plan.values())
    first_order = model.recommend(origin, strategy="gini", searches=0)
    best = advice.top(1)[0]
    cells = [
        Fact(
            f"Cell {cell_name(each.cell)}",
            f"{text.percent(each.probability)}, {text.counted(each.trips, 'trip')}",
        )
        for each in advice.top(3)
    ]
    facts = [
        Fact("LIKELIEST", "", "heading"),
        cells[0],
        Fact("Its centre", city.where(best.cell)),
        *cells[1:],
        Fact("EVIDENCE", "", "heading"),
        Fact(
            "Estimate rests on",
            text.counted(int(advice.support.sum()), "trip"),
            "bad" if advice.backed_off else "",
            f"Of the trips that share the latest sighting, adaptive takes the newest {MOST:,}.",
        ),
        Fact(
            "Exact matches",
            text.counted(advice.fitting, "trip"),
            help="From this origin, with every answer the same.",
        ),
        Fact("Entropy", bits(advice.entropy), help=f"From the origin alone: {bits(first_order.entropy)}."),
        Fact("Searches spent", f"{advice.spent} of {plan.searches}"),
    ]
    backed_off = ", backed off" * advice.backed_off
    return Explanation(
        best.probability,
        Fact(f"Destination{backed_off}", f"{cell_name(best.cell)}, {share_text(best.probability)}"),
        [
            _origin_step(city, first_order),
            _minutes_step(city, advice),
            _search_step(city, advice, plan, cameras),
        ],
        facts,
        [*notes, *advice.notes, *city.notes],
        details=Desk(model.trips, advice),
        chosen=city.chosen,
        tables={"Destinations": _destination_table(advice)},
    )


def _destination_table(advice: Advice) -> pl.DataFrame:
    grid = advice.grid
    rows = [
        (*each.cell, *grid.position(each.cell), each.probability, each.trips)
        for each in advice.top(grid.count)
    ]
    position = ("lon", "lat") if grid.geographic else ("x", "y")
    return pl.DataFrame(rows, ["column", "row", *position, "probability", "trips"], orient="row")


def _origin_step(city: City, prior: Advice) -> Step:
    top, total, origin = prior.top(_BARS), int(prior.support.sum()), cell_name(prior.origin)
    places, heights = np.arange(len(top)), [100 * each.probability for each in top]
    columns, rows = np.array([each.cell for each in top]).T
    bars = Polygons(
        boxes(places - 0.36, 0, places + 0.36, heights),
        fill=0.7,
        width=0,
        colour="accent",
        origins=origins(a=columns, b=rows),
        tip=lambda k: f"{top[k].trips:,} of {text.counted(total, 'trip')}",
    )
    chart = Figure(
        "",
        [bars],
        "chart",
        "likeliest destinations (column, row)",
        "P",
        y_unit="%",
        x_range=(-0.6, _BARS - 0.4),
        x_ticks={float(k): cell_name(each.cell) for k, each in enumerate(top)},
        key="bars",
    )
    source = f"from {origin}" if prior.fitting else f"from the nearest origin to {origin}, which has none"
    return Step(
        "Origin",
        f"The first-order Markov model only counts. Of {text.counted(total, 'trip')} {source}, "
        f"{top[0].trips:,} ended in {cell_name(top[0].cell)}. Click a cell for another origin.",
        [
            city.figure("From the origin alone", city.destinations(prior), city.answer_marks(prior)),
            chart,
        ],
        f"P(d | o) = trips(o → d) / trips(o)\n   = {top[0].trips:,} / {total:,} = {text.percent(top[0].probability)}",
    )


def _minutes_step(city: City, advice: Advice) -> Step:
    moving = advice.whereabouts.sum(axis=1)
    first = int(np.argmax(moving > 0))
    last = max(first, int(np.flatnonzero(moving >= 0.05)[-1]))
    shown = slice(first, min(len(moving), last + 4))
    curve = Path(series(100 * moving[shown], np.arange(len(moving))[shown]), colour="accent")
    marks = city.answer_marks(advice)

    def frame(index: int) -> Step:
        minute = first + index
        shares = advice.whereabouts[minute]
        cell, when = cell_name(city.grid.cell(shares.argmax())), city.when(minute)
        heat = city.heat(shares, "there now", lambda at: f"there at {when} with {text.percent(shares[at])}")
        now = Dots(np.array([[minute, 100 * moving[minute]]]), 9, colour="accent")
        chart = Figure(
            "",
            [curve, now],
            "chart",
            y="under way",
            y_unit="%",
            y_range=(0, 108),
            key="moving",
            **city.time_axis,
        )
        return Step(
            "Minutes",
            f"At {when} the vehicle is likeliest in {cell}, with {share_text(shares.max())}. The chance that it "
            f"has arrived, and so is seen by no camera, is {share_text(max(0, 1 - moving[minute]))}.",
            [city.figure(f"Where it is at {when}", heat, marks), chart],
            f"p({minute}, {cell}) = {text.percent(shares.max())}\nΣ p({minute}, cell) = {text.percent(moving[minute])}",
            counter=when,
        )

    return replace(frame(last - first), frames=last - first + 1, frame=frame)


def _search_step(city: City, advice: Advice, plan: Plan, cameras: Sequence[Cell] | None) -> Step:
    marks: list[Layer] = []
    if cameras:
        spots = city.centres(cameras, right=-0.38)
        marks += [Dots(spots, 11, colour="paper"), Dots(spots, 7, name="camera")]
    marks += [*city.answer_marks(advice), *city.search_marks(advice.searches)]
    figure = city.figure("Destination", city.destinations(advice, "P"), marks)
    best = advice.top(1)[0]
    verdict = f"The likeliest destination is {cell_name(best.cell)}, with {share_text(best.probability)}."
    if not advice.searches:
        if advice.spent >= plan.searches:
            why = "No search is left to spend; allow more to go on."
        else:
            where = " in a cell with a camera" * (cameras is not None)
            why = f"No further search{where} would tell {plan.strategy} anything."
        return Step("Searches", f"{verdict} {why}", [figure], f"H = −Σ P log₂ P = {bits(advice.entropy)}")
    search = advice.searches[0]
    caption = (
        f"Search {cell_name(search.cell)} at {city.when(search.minute)} next: a hit has a chance of "
        f"{share_text(search.chance)}, and the answer is expected to tell {bits(search.gain)}. {verdict}"
    )
    return Step("Searches", caption, [figure], _formula(advice, plan))


def _formula(advice: Advice, plan: Plan) -> str:
    _, _, chance, gain, worth = advice.searches[0]
    if plan.strategy == "midquery":
        return f"worth = p({plan.minute}, cell) = {chance:.3f}"
    if plan.strategy == "gini":
        return f"worth = p · (1 − Gini(P))\n   = {chance:.3f} · {worth / chance:.3f} = {worth:.3f}"
    if plan.strategy == "info":
        return f"worth = p · (H(prior) − H(P))\n   = {chance:.3f} · {text.number(worth / chance, 3)} = {bits(worth)}"
    surprise = surprisal(np.array([chance, 1 - chance])).sum()
    return (
        "gain = H − p·H(hit) − (1 − p)·H(miss)\nworth = gain + foresight · H(p)\n"
        f"   = {gain:.2f} + {plan.foresight:g} · {surprise:.2f} = {bits(worth)}"
    )
