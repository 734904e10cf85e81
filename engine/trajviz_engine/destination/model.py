"""A history of trips that answers: where is this vehicle going, and which footage should be searched next?"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from trajviz_engine.compiled import Flags, Floats, Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset, DatasetLike, as_dataset
from trajviz_engine.core.errors import InputError
from trajviz_engine.core.progress import stop_if_cancelled
from trajviz_engine.destination import adaptive
from trajviz_engine.destination.advice import (
    OUTCOMES,
    Advice,
    Answer,
    Belief,
    Plan,
    Search,
    searches_spent,
    time_of_day,
)
from trajviz_engine.destination.greedy import History
from trajviz_engine.destination.grid import Cell, cell_name
from trajviz_engine.destination.published import Counts
from trajviz_engine.destination.trips import NOWHERE, Preparation, Trips, prepare

FEW = 30
"""With fewer trips that fit, an adaptive estimate is reported as backed off."""
_MOST_ANSWERS = 1000


class DestinationModel:
    """Trained on all trips of a dataset, or on prepared `Trips`. Keywords are those of `Preparation`."""

    def __init__(self, data: DatasetLike | Trips, **preparation: Any) -> None:
        if isinstance(data, Trips) and preparation:
            raise InputError("These trips are prepared already; give the keywords to prepare instead.")
        trips = (
            data
            if isinstance(data, Trips)
            else prepare(as_dataset(data), Preparation.from_values(preparation))
        )
        if not len(trips):
            raise InputError("There are no trips to learn from.")
        self.trips, self.grid = trips, trips.grid
        self.departing: Ints = np.bincount(trips.origins, minlength=self.grid.count)
        """The trips from each cell."""
        self._stand_ins = self.grid.nearest(self.departing > 0)
        self._counts: dict[int, Counts] = {}
        self._history: History | None = None

    def __repr__(self) -> str:
        return f"<DestinationModel: {len(self.trips)} trips on {self.grid.cells} × {self.grid.cells} cells>"

    @property
    def busiest_origin(self) -> Cell:
        """The cell that most trips leave for another."""
        leaving = np.bincount(
            self.trips.origins, self.trips.origins != self.trips.destinations, self.grid.count
        )
        return self.grid.cell(leaving.argmax() if leaving.any() else self.departing.argmax())

    def history(self) -> History:
        if self._history is None:
            self._history = adaptive.index(self.trips)
        return self._history

    def counts(self, origin: int) -> Counts:
        """Those of an origin, or of the nearest one that has trips."""
        known = int(self._stand_ins[origin])
        if known not in self._counts:
            self._counts[known] = Counts.of(self.trips, known)
        return self._counts[known]

    def allowed(self, cameras: Iterable[Cell] | None) -> Flags:
        """Which searches can be made; None for a camera in every cell."""
        watched = np.full(self.grid.count, cameras is None)
        watched[[self.grid.number(cell) for cell in (() if cameras is None else cameras)]] = True
        return np.tile(watched, self.trips.minutes)

    def require_alike(self, trips: Trips) -> None:
        if (trips.grid, trips.step, trips.minutes) != (self.grid, self.trips.step, self.trips.minutes):
            raise InputError("The trips were prepared on another grid, or with other times, than the model.")

    def recommend(
        self,
        origin: Cell,
        answers: Iterable[Sequence[Any]] = (),
        departure: str | float | None = None,
        cameras: Iterable[Cell] | None = None,
        **plan: Any,
    ) -> Advice:
        """The destination's distribution after some (minute, cell, outcome) answers, and the next searches.

        `departure` is "HH:MM" on the data's clock, or a time of the data. Keywords are those of `Plan`.
        """
        chosen, checked = Plan.from_values(plan), [self._checked(answer) for answer in answers]
        if len(checked) > _MOST_ANSWERS:
            raise InputError(f"There may be at most {_MOST_ANSWERS:,} answers.")
        ahead = max(0, chosen.searches - searches_spent(checked))
        return self._advise(
            self.grid.number(origin), checked, departure, self.allowed(cameras), chosen, ahead
        )

    def replay(
        self, trips: Trips, trip: int, cameras: Iterable[Cell] | None = None, **plan: Any
    ) -> list[Advice]:
        """Let a trip's true path answer. The advice before each search, and after the last."""
        chosen, allowed, cells = Plan.from_values(plan), self.allowed(cameras), trips.cells[trip]
        self.require_alike(trips)
        rounds: list[Advice] = []
        answers: list[Answer] = []
        while True:
            stop_if_cancelled()
            ahead = int(len(answers) < chosen.searches)
            rounds.append(
                self._advise(int(cells[0]), answers, trips.departures[trip], allowed, chosen, ahead)
            )
            if not rounds[-1].searches:
                return rounds
            minute, cell, *_ = rounds[-1].searches[0]
            answers = [
                *answers,
                Answer(minute, cell, "hit" if cells[minute] == self.grid.number(cell) else "miss"),
            ]

    def _checked(self, answer: Any) -> Answer:
        if not isinstance(answer, tuple | list) or len(answer) != 3 or answer[2] not in OUTCOMES:
            outcomes = ", ".join(map(repr, OUTCOMES))
            raise InputError(
                f"An answer is (minute, cell, outcome) with one of {outcomes}, not {answer!r:.60}."
            )
        minute, cell, outcome = answer
        if not isinstance(minute, int | np.integer) or not 1 <= minute < self.trips.minutes:
            limits = f"a whole number from 1 to {self.trips.minutes - 1}"
            raise InputError(f"An answer's {self.trips.step_name} must be {limits}, not {minute!r:.60}.")
        return Answer(int(minute), self.grid.cell(self.grid.number(cell)), outcome)

    def _advise(
        self,
        origin: int,
        answers: list[Answer],
        departure: str | float | None,
        allowed: Flags,
        plan: Plan,
        ahead: int,
    ) -> Advice:
        grid, counts = self.grid, self.counts(origin)
        keys = np.array(
            [answer.minute * grid.count + grid.number(answer.cell) for answer in answers], np.int64
        )
        allowed = allowed.copy()
        allowed[keys] = False
        believed, notes = _reconciled(answers, self.trips.step_name)
        asked, hits = keys[believed], np.array([answers[k].seen for k in believed], bool)
        known = bool(self.departing[origin])
        fitting = int((counts.answers(counts.trips.cells, asked) == hits).all(axis=1).sum()) * known
        seconds = None if departure is None else time_of_day(departure)
        part = (
            int(adaptive.part_of_day(seconds))
            if seconds is not None and self.trips.clock
            else adaptive.ANY_TIME
        )

        def pooled(count: int) -> tuple[Belief, list[Search]]:
            return adaptive.advise(
                self.history(), self.trips, origin, part, asked, hits, allowed, count, plan.foresight
            )

        latest = int(asked[hits].max(initial=origin))
        if not known:
            notes.append(f"No past trip set out from {cell_name(grid.cell(origin))}.")
        if plan.strategy == "adaptive":
            belief, searches = pooled(ahead)
            if known and fitting < FEW:
                few = f"Only {text.counted(fitting, 'trip')}" if fitting else "No trip"
                notes.append(
                    f"{few} set out from here{' and would have given these answers' * bool(len(asked))}."
                )
            if fitting < FEW:
                notes.append(self._widened(latest % grid.count))
        else:
            searches, resting = counts.best(plan, allowed, ahead), counts.resting_on(asked, hits)
            if not known:
                nearest = cell_name(grid.cell(counts.trips.origins[0]))
                notes.append(f"The strategy is backed off to the nearest origin with trips, {nearest}.")
            if resting.any():
                belief = self._counted(counts.members[resting])
                if known and not fitting:
                    notes.append(
                        "No past trip fits all answers, so the estimate is backed off to the latest hit."
                    )
            elif hits.any():
                belief = pooled(0)[0]
                notes += ["No trip from the origin was seen there then.", self._widened(latest % grid.count)]
            else:
                belief = self._counted(counts.members)
                notes.append(
                    "No past trip would have missed everywhere, so the estimate is backed off to the origin."
                )
        support = np.bincount(self.trips.destinations[np.unique(belief.trips)], minlength=grid.count)
        whereabouts = self._whereabouts(belief, latest)
        return Advice(
            grid,
            grid.cell(origin),
            answers,
            searches,
            belief.probabilities,
            support,
            fitting,
            bool(notes),
            notes,
            whereabouts,
        )

    def _widened(self, seen: int) -> str:
        passed = int(self.history().nearest[seen])
        place = cell_name(self.grid.cell(passed))
        if passed != seen:
            place += f", the nearest cell to {cell_name(self.grid.cell(seen))}, where none has been"
        return f"The estimate is backed off to trips from any origin that passed {place}."

    def _counted(self, trips: Ints) -> Belief:
        shares = np.bincount(self.trips.destinations[trips], minlength=self.grid.count) / len(trips)
        return Belief(trips, np.zeros(len(trips), np.int64), np.ones(len(trips)), shares)

    def _whereabouts(self, belief: Belief, latest: int) -> Floats:
        minutes, count = self.trips.minutes, self.grid.count
        cells = self.trips.cells[belief.trips]
        trip, own_minute = np.nonzero(cells != NOWHERE)
        minute = own_minute - belief.shifts[trip]
        later = (minute > latest // count) & (minute < minutes)
        keys = minute * count + cells[trip, own_minute]
        shares = np.bincount(keys[later], belief.weights[trip[later]], minutes * count) / belief.weights.sum()
        shares[latest] = 1
        return np.asarray(shares.reshape(minutes, count))


def _reconciled(answers: Sequence[Answer], step_name: str) -> tuple[list[int], list[str]]:
    """The positions of the answers to believe, and what was wrong with the others.

    Of two sightings at one minute the one given later counts, and a sighting outweighs a miss.
    """
    seen = {answer.minute: k for k, answer in enumerate(answers) if answer.seen}
    believed: dict[tuple[int, Cell], int] = {}
    notes = []
    for k, answer in enumerate(answers):
        there = answers[seen[answer.minute]].cell if answer.minute in seen else None
        if answer.outcome == "no footage":
            continue
        if there is not None and answer.seen != (answer.cell == there):
            notes.append(
                f"The answers for {step_name} {answer.minute} contradict each other. The estimate is backed off: "
                f"it leaves out the {answer.outcome} in {cell_name(answer.cell)}."
            )
        else:
            believed.setdefault((answer.minute, answer.cell), k)
    return list(believed.values()), list(dict.fromkeys(notes))


def model_of(data: Dataset, preparation: Preparation) -> DestinationModel:
    """The model of all trips, remembered with the data."""
    return data.derived(_model, preparation)


def held_out(
    data: Dataset, preparation: Preparation, history: int | None = None
) -> tuple[DestinationModel, Trips]:
    """The model of the training trips of `Trips.split`, and the test trips; remembered with the data."""
    return data.derived(_held_out, preparation, history)


def _model(data: Dataset, preparation: Preparation) -> DestinationModel:
    return DestinationModel(prepare(data, preparation))


def _held_out(data: Dataset, preparation: Preparation, history: int | None) -> tuple[DestinationModel, Trips]:
    training, test = prepare(data, preparation).split(history)
    return DestinationModel(training), test
