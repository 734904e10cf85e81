"""The destination paper's five figures. The model trains on the earliest trips and is tested on the rest."""

from typing import Any

import numpy as np
import polars as pl

from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.errors import UnsuitableData
from trajviz_engine.core.figures import Explanation, Fact, Step
from trajviz_engine.core.parameters import parameter
from trajviz_engine.destination import experiments
from trajviz_engine.destination.advice import MOST_SEARCHES, STRATEGIES, Strategy
from trajviz_engine.destination.evaluation import evaluate
from trajviz_engine.destination.explanations.city import City
from trajviz_engine.destination.model import DestinationModel, held_out
from trajviz_engine.destination.trips import Preparation
from trajviz_engine.lab.experiments.base import Claim, Experiment, concluded
from trajviz_engine.lab.experiments.charts import line_chart, listed, value_at
from trajviz_engine.lab.recognition import standard_error
from trajviz_engine.lab.stages import in_stages

_FEWEST_TRIPS = 100
_CLOSE = 0.02
_PAPERS_MINUTE = 5
_FEW_SEARCHES = 5

Findings = tuple[float, Fact, Step, list[Claim], pl.DataFrame]


class OnTrips(Experiment, Preparation):
    source = "Destination"
    sample = "city"

    def run(self, data: Dataset) -> Explanation:
        preparation = Preparation(**{spec.name: getattr(self, spec.name) for spec in Preparation.specs()})
        model, test = held_out(data, preparation)
        city = City(test, data.unit, ())
        value, headline, step, claims, table = self.findings(model, city)
        facts = [Fact("Trained on", f"{len(model.trips):,} trips"), Fact("Tested on", f"{len(test):,} trips")]
        tables = {self.title: table}
        return concluded(value, headline, [step], claims, tables, facts, notes=city.notes, chosen=city.chosen)

    def findings(self, model: DestinationModel, city: City) -> Findings:
        """From the model and the test trips, which are `city.trips`."""
        raise NotImplementedError

    def enough(self, table: pl.DataFrame) -> pl.DataFrame:
        if len(table) < 2:
            raise UnsuitableData("Too few test trips last long enough for this experiment.", self.sample)
        return table


def _long(table: pl.DataFrame, index: str, names: dict[str, str]) -> pl.DataFrame:
    """Some columns as named lines."""
    return table.rename(names).unpivot(
        list(names.values()), index=index, variable_name="line", value_name="share"
    )


def _best(table: pl.DataFrame, column: str) -> tuple[int, float]:
    row = table.row(int(table["accuracy"].to_numpy().argmax()), named=True)
    return row[column], row["accuracy"]


_ACCURACY: dict[str, Any] = {"y": "accuracy", "y_unit": "%"}


class Orders(OnTrips):
    """Name the destination from the origin and ever more of the latest cells."""

    key = "orders"
    title = "Markov order"

    minute: int = parameter(5, "The minute, or time step, of the last sighting.", low=1, slider=(1, 39))

    def findings(self, model: DestinationModel, city: City) -> Findings:
        table = self.enough(experiments.by_order(model, city.trips, self.minute))
        (order, share), last = _best(table, "order"), table.row(-1, named=True)
        claim = Claim(
            "No gain past order 3",
            "orders 2 and 3 do about equally well and best, and higher ones worse.",
            f"order {order} does best, with {text.percent(share)}. Order {last['order']} names "
            f"{text.percent(last['accuracy'])}; {text.percent(last['unseen'])} of its histories are unseen.",
            order in (2, 3) and np.ptp(table["accuracy"].to_numpy()[1:3]) < _CLOSE,
        )
        lines = _long(table, "order", {"accuracy": "plain counts", "backed_off": "backing off an order"})
        ticks = {float(each): str(each) for each in table["order"]}
        chart = line_chart(
            f"Named at {city.when(self.minute)}",
            lines,
            ("order", "share"),
            "line",
            x_ticks=ticks,
            **_ACCURACY,
        )
        step = Step(
            "Orders",
            claim.caption,
            [chart],
            "P(d | o, c₁ … cₖ₋₁), by order k\n" + listed(table, "order", "accuracy"),
        )
        return share, Fact(f"Best, at order {order}", text.percent(share)), step, [claim], table


class Sighting(OnTrips):
    """Name the destination from the origin and one sighting, ever later in the trip."""

    key = "sighting"
    title = "One sighting"

    def findings(self, model: DestinationModel, city: City) -> Findings:
        table = self.enough(experiments.by_sighting(model, city.trips))
        table = table.head(max(2, int((table["trips"] >= _FEWEST_TRIPS).sum())))
        (minute, share), shares = _best(table, "minute"), table["accuracy"].to_numpy()
        chance = np.maximum(
            _CLOSE, [2 * standard_error(*row) for row in table.select("accuracy", "trips").rows()]
        )
        claim = Claim(
            "Later is better",
            "the later the sighting, the higher the accuracy.",
            f"{text.percent(shares[0])} at {city.when(1)}, {text.percent(share)} at its best at {city.when(minute)}, "
            f"and {text.percent(shares[-1])} at {city.when(table['minute'][-1])}.",
            shares[-1] > shares[0] and (np.maximum.accumulate(shares) - shares < chance).all(),
        )
        lines = _long(table, "minute", {"accuracy": "trips under way", "overall": "all trips"})
        chart = line_chart("Named exactly", lines, ("minute", "share"), "line", **city.time_axis, **_ACCURACY)
        caption = f"{claim.caption} Minutes with under {_FEWEST_TRIPS} test trips are left out."
        step = Step("Sighting", caption, [chart], f"P(d | o, cell at t)\nt = {minute}: {text.percent(share)}")
        return share, Fact(f"Best, at {city.when(minute)}", text.percent(share)), step, [claim], table


class UnderWay(OnTrips):
    """Count the trips that have not yet arrived, minute by minute."""

    key = "underway"
    title = "Trips under way"

    def findings(self, model: DestinationModel, city: City) -> Findings:
        table = self.enough(experiments.under_way(model.trips))
        shares = table["share"].to_numpy()
        half = int((shares > 0.5).sum())
        claim = Claim(
            "Late searches miss",
            "ever fewer trips are under way, so a late search is less likely to find the vehicle.",
            f"half of the training trips have arrived by {city.when(half)}, and nine in ten by "
            f"{city.when(int((shares > 0.1).sum()))}.",
            shares[-1] < shares[0],
        )
        chart = line_chart(
            "Still under way", table, ("minute", "share"), y="trips", y_unit="%", **city.time_axis
        )
        step = Step("Under way", claim.caption, [chart], "share(t) = trips lasting t or more / trips")
        return half, Fact("Half have arrived by", city.when(half)), step, [claim], table


class MidQuery(OnTrips):
    """Spend all searches at one minute, and find the minute that serves best."""

    key = "midquery"
    title = "midquery by minute"

    searches: int = parameter(10, "The searches for each vehicle.", low=1, high=MOST_SEARCHES, slider=(1, 40))

    def findings(self, model: DestinationModel, city: City) -> Findings:
        table = self.enough(experiments.midquery_by_minute(model, city.trips, self.searches))
        (minute, share), spent = _best(table, "minute"), text.counted(self.searches, "search", "searches")
        papers = table.filter(minute=_PAPERS_MINUTE)["accuracy"]
        claim = Claim(
            "Minute 5 is best",
            f"midquery does best at minute {_PAPERS_MINUTE}.",
            f"with {spent} it does best at {city.when(minute)}, naming {text.percent(share)}"
            + "".join(
                f", against {text.percent(each)} at {city.when(_PAPERS_MINUTE)}"
                for each in papers
                if each < share
            )
            + ".",
            minute == _PAPERS_MINUTE,
        )
        chart = line_chart(
            f"Named after {spent}", table, ("minute", "accuracy"), **city.time_axis, **_ACCURACY
        )
        step = Step(
            "Minutes",
            claim.caption,
            [chart],
            f"the {self.searches} likeliest cells at t\nt = {minute}: {text.percent(share)}",
        )
        return share, Fact(f"Best, at {city.when(minute)}", text.percent(share)), step, [claim], table


class Strategies(OnTrips):
    """Let every test trip answer the three published strategies, and ours, for each number of searches."""

    key = "strategies"
    title = "Search strategies"

    searches: int = parameter(
        32, "The most searches for a vehicle.", low=10, high=MOST_SEARCHES, slider=(10, 60)
    )

    def findings(self, model: DestinationModel, city: City) -> Findings:
        def scores(strategy: str) -> pl.DataFrame:
            return evaluate(model, city.trips, range(self.searches + 1), [strategy]).scores

        table = pl.concat(in_stages(scores, STRATEGIES, "Evaluating the strategies"))
        table = table.select("strategy", "searches", "accuracy", "top3", "mean_error")
        few, many = (
            {key: value_at(table, "accuracy", strategy=key, searches=count) for key in STRATEGIES}
            for count in (_FEW_SEARCHES, self.searches)
        )

        def after(count: int, shares: dict[Strategy, float], *keys: Strategy) -> str:
            return f"after {count}, " + ", ".join(f"{key} {text.percent(shares[key])}" for key in keys) + "."

        published: tuple[Strategy, ...] = "midquery", "gini", "info"
        claims = [
            Claim(
                "Few searches: info trails",
                "with few searches gini and midquery are level, and a little ahead of info.",
                after(_FEW_SEARCHES, few, *published),
                abs(few["gini"] - few["midquery"]) < _CLOSE
                and few["info"] < min(few["gini"], few["midquery"]),
            ),
            Claim(
                "Many: midquery trails",
                "with many searches gini and info are clearly ahead of midquery.",
                after(self.searches, many, *published),
                min(many["gini"], many["info"]) > many["midquery"] + _CLOSE,
            ),
            Claim(
                "Many: gini equals info",
                "with many searches gini and info are level.",
                after(self.searches, many, "gini", "info"),
                abs(many["gini"] - many["info"]) < _CLOSE,
            ),
        ]
        ours = many["adaptive"]
        step = Step(
            "Strategies",
            f"{claims[1].caption} adaptive, which is not in the paper, names {text.percent(ours)}.",
            [line_chart("Named exactly", table, ("searches", "accuracy"), "strategy", **_ACCURACY)],
            f"after {self.searches} searches:\n"
            + listed(table.filter(searches=self.searches), "strategy", "accuracy"),
        )
        return ours, Fact(f"adaptive after {self.searches} searches", text.percent(ours)), step, claims, table
