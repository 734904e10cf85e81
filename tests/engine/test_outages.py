import numpy as np
import pytest

import trajviz_engine as tv
from trajviz_engine.core.outages import longest_gap


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([[0, 3, 6, 9]], 60),
        ([[0, 50, 100, 900]], 150),
        ([[0, 100], [5000, 5100], [9000], None], 300),
        ([[7], [9000]], 60),
        ([None], 60),
    ],
)
def test_longest_gap_counts_steps_within_timed_tracks(times, expected):
    tracks = [np.zeros((2 if stamps is None else len(stamps), 2)) for stamps in times]
    assert longest_gap(tv.Dataset.from_arrays(tracks, times=times)) == expected
