"""The evaluation, drawn: the strategies, their calibration, and what a sighting is worth."""

from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Colour, Explanation, Fact, Figure, Layer, Path, Step, origins
from trajviz_engine.destination import experiments
from trajviz_engine.destination.advice import STRATEGIES, Plan
from trajviz_engine.destination.evaluation import Evaluation, Protocol, evaluate
from trajviz_engine.destination.explanations.city import City, discard_facts
from trajviz_engine.destination.grid import Cell
from trajviz_engine.destination.model import held_out
from trajviz_engine.destination.trips import Preparation

_SEARCHES_PLOTTED = 32
_FEWEST_IN_A_POINT = 30
_TESTED_A_POINT = 20  # a small test set has points of a twentieth of it


def explain_accuracy(
    data: Dataset, preparation: Preparation, plan: Plan, protocol: Protocol, cameras: list[Cell] | None = None
) -> Explanation:
    model, test = held_out(data, preparation, protocol.history)
    city, spent = City(test, data.unit, ()), plan.searches
    budgets, watched = (
        range(max(_SEARCHES_PLOTTED, spent) + 1),
        None if cameras is None else tuple(map(tuple, cameras)),
    )
    result = data.derived(
        _evaluation, preparation, protocol.history, budgets, watched, plan.minute, plan.foresight
    )
    orders = experiments.by_order(model, test, protocol.order_minute)
    sightings, midquery = data.derived(_by_minute, preparation, protocol.history, spent)
    accuracy = {key: values[spent] for key, values in result.by_strategy().items()}
    rival = max(STRATEGIES[1:], key=accuracy.__getitem__)
    after = text.counted(spent, "search", "searches")
    fewest = min(_FEWEST_IN_A_POINT, len(test) // _TESTED_A_POINT)

    def lines(column: str, unit: str, named: bool = False) -> list[Layer]:
        return [
            _line(rows, "searches", column, key, number, unit, named, key == "adaptive")
            for number, key in enumerate(STRATEGIES)
            for rows in [result.scores.filter(strategy=key)]
        ]

    unit = text.length_unit(data.unit)
    strategies = Step(
        "Strategies",
        f"After {after}, adaptive names {text.percent(accuracy['adaptive'])} of {len(test):,} unseen destinations "
        f"exactly. The best published strategy, {rival}, names {text.percent(accuracy[rival])}.",
        [
            _chart("Named exactly", lines("accuracy", "%", True), "searches", cell=(0, 0, 2, 3)),
            _chart("Among the top three", lines("top3", "%"), "searches", cell=(0, 3, 1, 2)),
            _chart(
                "Mean error", lines("mean_error", unit), "searches", y="error", y_unit=unit, cell=(1, 3, 1, 2)
            ),
        ],
        f"accuracy = named / tested\n   = {round(accuracy['adaptive'] * len(test)):,} / {len(test):,} "
        f"= {text.percent(accuracy['adaptive'])}",
    )
    facts = [
        Fact(f"AFTER {after.upper()}", "", "heading"),
        *(Fact(key, text.percent(share)) for key, share in accuracy.items()),
        Fact("TRIPS", "", "heading"),
        Fact("Trained on", f"{len(model.trips):,}"),
        Fact("Tested on", f"{len(test):,}"),
        *discard_facts(test),
    ]
    return Explanation(
        accuracy["adaptive"],
        Fact(f"adaptive after {after}", text.percent(accuracy["adaptive"])),
        [
            strategies,
            _calibration(result, spent, fewest),
            _orders(city, orders, protocol),
            _minutes(city, sightings, midquery, after, fewest),
        ],
        facts,
        ["Only cells with a camera are searched."] * (cameras is not None) + city.notes,
        opening=0,
        details=result,
        chosen=city.chosen,
        tables={
            "Accuracy": result.scores,
            "Calibration": result.calibration,
            "Markov orders": orders,
            "One sighting": sightings,
            "midquery by minute": midquery,
        },
    )


def _evaluation(
    data: Dataset,
    preparation: Preparation,
    history: int | None,
    budgets: range,
    cameras: tuple[Cell, ...] | None,
    minute: int,
    foresight: float,
) -> Evaluation:
    model, test = held_out(data, preparation, history)
    return evaluate(model, test, budgets, cameras=cameras, minute=minute, foresight=foresight)


def _by_minute(
    data: Dataset, preparation: Preparation, history: int | None, searches: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    model, test = held_out(data, preparation, history)
    return experiments.by_sighting(model, test), experiments.midquery_by_minute(model, test, searches)


def _line(
    table: pl.DataFrame,
    x: str,
    y: str,
    name: str,
    colour: Colour,
    unit: str = "%",
    named: bool = True,
    bold: bool = False,
) -> Path:
    points = table.select(x, y).to_numpy().astype(np.float64) * (1, 100 if unit == "%" else 1)
    return Path(
        points,
        3.0 if bold else 1.8,
        dots=len(points) < 30,
        name=name * named,
        colour=colour,
        origins=origins(a=points[:, 0]),
        tip=lambda k: f"{name}, {x} {points[k, 0]:g}: {text.quantity(points[k, 1], unit, 3)}",
    )


def _chart(title: str, layers: list[Layer], x: str, **options: Any) -> Figure:
    top = max(float(layer.points[:, 1].max(initial=0)) for layer in layers if isinstance(layer, Path)) or 1.0
    return Figure(
        title, layers, "chart", x, **{"y": "accuracy", "y_unit": "%", "y_range": (0, 1.06 * top), **options}
    )


def _calibration(result: Evaluation, spent: int, fewest: int) -> Step:
    def curve(key: str, searches: int, name: str, colour: Colour) -> Path:
        rows = result.calibration.filter(strategy=key, searches=searches)
        rows = rows.filter(pl.col("trips") >= fewest)
        points, trips = 100 * rows.select("confidence", "accuracy").to_numpy(), rows["trips"].to_list()

        def tip(k: int) -> str:
            return (
                f"{text.counted(trips[k], 'trip')}: stated {points[k, 0]:.1f} %, right {points[k, 1]:.1f} %"
            )

        return Path(points, 2.0, dots=True, name=name, colour=colour, tip=tip)

    def figure(title: str, curves: list[Path]) -> Figure:
        ideal = Path(np.array([[0.0, 0.0], [100.0, 100.0]]), 1.0, dashed=True, colour="muted")
        return Figure(title, [ideal, *curves], "chart", "stated probability", "right", x_unit="%", y_unit="%")

    own = result.scores.filter(strategy="adaptive", searches=spent).row(0, named=True)
    return Step(
        "Calibration",
        f"adaptive gives its first choice {text.percent(own['confidence'])} on average, and is right "
        f"{text.percent(own['accuracy'])} of the time. On the diagonal a stated probability means what it says."
        + f" Points of under {fewest} trips are left out."
        * (fewest > 1),
        [
            figure(f"{spent} searches", [curve(key, spent, key, k) for k, key in enumerate(STRATEGIES)]),
            figure(
                "adaptive, by searches",
                [curve("adaptive", n, str(n), 4 + k) for k, n in enumerate((5, 10, 20, 32))],
            ),
        ],
        f"error = Σ share · |stated − right|\n   = {text.percent(own['calibration_error'])}, over tenths",
    )


def _orders(city: City, orders: pl.DataFrame, protocol: Protocol) -> Step:
    when = city.when(protocol.order_minute)
    if orders.is_empty():
        return Step("Markov order", f"No test trip is under way at {when}. Take an earlier order minute.", [])
    best, last = (
        orders.row(int(orders["accuracy"].to_numpy().argmax()), named=True),
        orders.row(-1, named=True),
    )
    ticks = {float(order): str(order) for order in orders["order"]}
    lines: list[Layer] = [
        _line(orders, "order", "backed_off", "backing off an order", "a"),
        _line(orders, "order", "accuracy", "plain counts", "accent"),
    ]
    unseen: list[Layer] = [_line(orders, "order", "unseen", "unseen", "bad", named=False)]
    return Step(
        "Markov order",
        f"Order k knows the origin and the last k − 1 cells up to {when}. Order {best['order']} does best, with "
        f"{text.percent(best['accuracy'])}. At order {last['order']}, {text.percent(last['unseen'])} of the "
        f"{last['trips']:,} trips under way have a history that no training trip had.",
        [
            _chart("Named exactly", lines, "order", x_ticks=ticks, key="orders"),
            _chart("Histories never seen", unseen, "order", y="test trips", x_ticks=ticks),
        ],
        "P(d | o, c₁ … cₖ₋₁), by counting\n"
        + "\n".join(
            f"order {order}: {text.percent(share)}"
            for order, share in orders.select("order", "accuracy").rows()
        ),
    )


def _minutes(city: City, sightings: pl.DataFrame, midquery: pl.DataFrame, after: str, fewest: int) -> Step:
    if midquery.is_empty():
        return Step("Minutes", "No test trip lasts long enough to be seen.", [])
    minute, share = midquery.row(int(midquery["accuracy"].to_numpy().argmax()))
    rows = sightings.with_columns(moving=pl.col("trips") / len(city.trips))
    rows = rows.filter(pl.col("trips") >= min(fewest, rows["trips"][0]))
    lines: list[Layer] = [
        _line(rows, "minute", "accuracy", "named, if seen", "accent"),
        _line(rows, "minute", "moving", "under way", "muted"),
    ]
    fixed: list[Layer] = [_line(midquery, "minute", "accuracy", "midquery", 1, named=False)]
    return Step(
        "Minutes",
        "A sighting helps only while the vehicle is under way, and fewer and fewer are. With "
        f"{after}, midquery does best at {city.when(minute)}, where it names {text.percent(share)}.",
        [
            _chart("One sighting", lines, y="share of trips", **city.time_axis),
            _chart(f"midquery, {after}", fixed, **city.time_axis),
        ],
        f"P(d | o, cell at t), by counting\nmidquery at t = {minute}: {text.percent(share)}",
    )
