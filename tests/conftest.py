import os
from functools import cache
from pathlib import Path

import pytest

import trajviz_engine as tv

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def real_file():
    """`real_file(name)` is a path in the real data; the test is skipped without it."""

    def find(name):
        folder = os.environ.get("TRAJVIZ_DATA")
        if not folder:
            pytest.skip("TRAJVIZ_DATA is not set")
        return Path(folder, name)

    return find


@pytest.fixture(scope="session")
def real_data(real_file):
    """`real_data(name)` is that file as a dataset, read once."""
    return cache(lambda name: tv.read(real_file(name)))
