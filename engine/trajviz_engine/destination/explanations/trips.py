"""The preparation: which trajectories became trips, where they start and end, and how long they last."""

import numpy as np

from trajviz_engine.compiled import Ints
from trajviz_engine.core import text
from trajviz_engine.core.dataset import Dataset
from trajviz_engine.core.figures import Explanation, Fact, Figure, Path, Step, series
from trajviz_engine.destination.experiments import under_way
from trajviz_engine.destination.explanations.city import City, discard_facts, share_text
from trajviz_engine.destination.grid import cell_name
from trajviz_engine.destination.trips import Preparation, prepare


def explain_trips(data: Dataset, preparation: Preparation) -> Explanation:
    trips = prepare(data, preparation)
    city, grid, table = City.of(data, preparation, trips), trips.grid, under_way(trips)
    formula = f"kept = {len(data):,} − {len(data) - len(trips):,} = {len(trips):,}"

    def counted(title: str, cells: Ints, verb: str, more: str) -> Step:
        counts = np.bincount(cells, minlength=grid.count)
        heat = city.heat(
            counts / len(trips), "of all trips", lambda cell: text.counted(int(counts[cell]), "trip")
        )
        caption = (
            f"Of {text.counted(len(trips), 'trip')}, {share_text(counts.max() / len(trips))} {verb} in "
            f"{cell_name(grid.cell(counts.argmax()))}. {more}"
        )
        return Step(title, caption, [city.figure(f"Where trips {verb}", heat)], formula)

    shares = table["share"].to_numpy()
    curve = Path(
        series(100 * shares),
        dots=True,
        colour="accent",
        tip=lambda t: f"{text.percent(shares[t])} at {city.when(t)}",
    )
    steps = [
        counted(
            "Origins",
            trips.origins.astype(np.int64),
            "start",
            "Drag the knob at the corner to move the grid.",
        ),
        counted(
            "Destinations", trips.destinations, "end", "A trip's destination is the cell of its last fix."
        ),
        Step(
            "Under way",
            f"Half the trips are under way until {city.when(int((shares >= 0.5).sum()) - 1)}. A vehicle that has "
            "arrived is seen nowhere, so late searches mostly miss.",
            [
                Figure(
                    "Trips still under way",
                    [curve],
                    "chart",
                    y="share of trips",
                    y_unit="%",
                    **city.time_axis,
                )
            ],
            formula,
        ),
    ]
    return Explanation(
        len(trips),
        Fact("Trips kept", f"{len(trips):,} of {len(data):,}"),
        steps,
        discard_facts(trips),
        city.notes,
        opening=0,
        chosen=city.chosen,
        tables={"Trips under way": table},
    )
