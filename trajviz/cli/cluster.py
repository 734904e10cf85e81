"""Group the trajectories, and name each group's medoid and the outliers.

Of more than 5,000, or than --sample, that many are clustered and the others go to the nearest medoid.
"""

import argparse

from trajviz.cli import CommandParser
from trajviz.cli.data_flags import add_data, loaded
from trajviz.cli.flags import add_parameters, given_values
from trajviz.cli.measure_flags import add_measure, chosen_measure, described
from trajviz.cli.output import add_json, emit, progress_line, table
from trajviz_engine.clustering.distances import Sampling
from trajviz_engine.clustering.grouping import cluster, summary
from trajviz_engine.clustering.partitions import Grouping
from trajviz_engine.core import text
from trajviz_engine.io.writing import require_not_source, write_table

_OUTLIERS_NAMED = 10


def add_arguments(parser: CommandParser) -> None:
    add_data(parser)
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="write each trajectory's cluster here")
    add_json(parser)
    add_parameters(parser, Grouping, "clustering")
    add_parameters(parser, Sampling, "the sample")
    add_measure(parser)


def run(arguments: argparse.Namespace) -> None:
    data = loaded(arguments)
    measure = chosen_measure(arguments, data)
    if arguments.output:
        require_not_source(arguments.output, data)
    with progress_line():
        found = cluster(
            data, measure, **given_values(arguments, Grouping), **given_values(arguments, Sampling)
        )
    if arguments.output:
        write_table(found.table(), arguments.output)
    medoids, outliers = (data.table["id"].gather(some).to_list() for some in (found.medoids, found.outliers))
    lines = [
        f"{summary(found)}; silhouette {text.number(found.silhouette, 2)}",
        f"{measure.title} {text.settings(measure)}".strip() + f", {text.settings(found.grouping)}",
        *found.notes,
        "",
        table(["cluster", "size", "medoid"], list(zip(range(1, len(medoids) + 1), found.sizes, medoids))),
    ]
    if outliers:
        lines.append(f"\nThe farthest outliers: {', '.join(outliers[:_OUTLIERS_NAMED])}")
    result = {"ids": data.ids, "clusters": found.names.to_list(), "sizes": found.sizes, "medoids": medoids}
    quality = {"outliers": outliers, "silhouette": found.silhouette, "purity": found.purity}
    how = {"sample": len(found.matrix), "grouping": found.grouping.values(), "notes": found.notes}
    emit(arguments, {**result, **quality, **how, **described(measure)}, "\n".join(lines))
