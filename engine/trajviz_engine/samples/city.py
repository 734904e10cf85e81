"""Synthetic taxi trips. The city lies in the open Atlantic, so that it is taken for no real one."""

import numpy as np
import polars as pl

from trajviz_engine.compiled import Floats, Ints
from trajviz_engine.core.dataset import Dataset, offsets_of
from trajviz_engine.samples.streets import Streets

_CENTRE = (-9.0, 46.0)
_METRES_A_DEGREE = (77_463.0, 111_151.0)  # of longitude and of latitude, at the centre
_FIRST_DAY = 1_709_510_400  # Monday 4 March 2024
_DAYS, _TRIPS, _TAXIS = 5, 20_000, 250
_SHORTEST = 1200.0  # metres; people walk less than this
_GPS_ERROR = 7.0

_PLACES = {  # x, y and radius in metres
    "centre": (0, 300, 380),
    "station": (-1800, 1750, 130),
    "offices": (1850, 1750, 260),
    "airport": (2750, -2850, 90),
    "old town": (-100, -1750, 240),
    "university": (-2750, -100, 220),
    "north homes": (700, 3000, 650),
    "south homes": (-2300, -2500, 650),
    "east homes": (3000, -200, 520),
    "anywhere": (0, 0, 3000),
}
_HOMES = ("north homes", "south homes", "east homes", "anywhere")
_WORK = ("centre", "offices", "university", "station")
_DEMAND = {  # share of trips, peak hour, its spread in hours, origins, destinations
    "to work": (0.23, 8.2, 0.9, _HOMES, _WORK),
    "home": (0.23, 17.7, 1.1, _WORK, _HOMES),
    "to the airport": (0.08, 10.0, 4.0, ("centre", "offices", "station"), ("airport",)),
    "arrival": (0.14, 14.0, 4.5, ("airport", "station"), ("centre", "offices", "old town", "north homes")),
    "night out": (0.1, 22.5, 1.8, ("old town", "centre"), ("university", *_HOMES)),
    "errand": (0.22, 13.5, 4.0, ("centre", "anywhere"), ("anywhere", "anywhere", "old town", "station")),
}


def build() -> Dataset:
    random = np.random.default_rng(3)
    streets = Streets.plan(random)
    trips = pl.concat(_demand(purpose, streets.crossings, random) for purpose in _DEMAND).sort("departure")
    crossings, counts = streets.routes(trips["origin"].to_numpy(), trips["destination"].to_numpy())
    offsets, departures = offsets_of(counts), trips["departure"].to_numpy()

    hours = departures / 3600 % 24
    congestion = 1 + 0.35 * (np.exp(-(((hours - 8.3) / 1.1) ** 2)) + np.exp(-(((hours - 17.7) / 1.3) ** 2)))
    steps = streets.seconds[np.roll(crossings, 1), crossings] * random.uniform(0.8, 1.2, len(crossings))
    elapsed = np.cumsum(steps * np.repeat(congestion * random.uniform(0.9, 1.1, len(counts)), counts))
    times = _FIRST_DAY + np.rint(elapsed + np.repeat(departures - elapsed[offsets[:-1]], counts))

    flat = streets.crossings[crossings] + random.normal(0, _GPS_ERROR, (len(crossings), 2))
    table = trips.select(
        id=pl.int_range(1, pl.len() + 1).cast(pl.String),
        purpose="purpose",
        taxi=pl.int_range(pl.len()) % _TAXIS + 1,
    )
    return Dataset(np.round(flat / _METRES_A_DEGREE + _CENTRE, 6), offsets, table, times, geographic=True)


def _demand(purpose: str, crossings: Floats, random: np.random.Generator) -> pl.DataFrame:
    share, peak, spread, sources, goals = _DEMAND[purpose]
    count = round(share * _TRIPS)

    def near(places: tuple[str, ...]) -> Ints:
        spots = np.array([_PLACES[place] for place in places])
        pull = np.exp(-((crossings[:, None] - spots[:, :2]) ** 2).sum(axis=2) / (2 * spots[:, 2] ** 2))
        return random.choice(len(crossings), 2 * count, p=(pull / pull.sum(axis=0)).mean(axis=1))

    origins, destinations = near(sources), near(goals)
    apart = np.linalg.norm(crossings[origins] - crossings[destinations], axis=1)
    driven = np.flatnonzero(apart > _SHORTEST)[:count]
    hours = 24 * random.integers(_DAYS, size=count) + random.normal(peak, spread, count) % 24
    trips = {"origin": origins[driven], "destination": destinations[driven], "departure": 3600 * hours}
    return pl.DataFrame(trips).with_columns(purpose=pl.lit(purpose))
