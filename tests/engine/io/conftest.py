import pytest

import trajviz_engine as tv


@pytest.fixture
def saved(tmp_path):
    """`saved(content, name)` is the path of a file with that text or those bytes."""

    def save(content, name="tracks.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def opened(saved):
    """`opened(content, name, **options)` is that file as a dataset."""
    return lambda content, name="tracks.csv", **options: tv.read(saved(content, name), **options)
