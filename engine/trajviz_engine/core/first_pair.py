"""A pair worth looking at first: alike, but not the same."""

import numpy as np

from trajviz_engine.core.dataset import Dataset

_CANDIDATES = 2000
_PROBES = 8


def first_pair(data: Dataset) -> tuple[int, int]:
    if len(data) <= 2:
        return 0, len(data) - 1
    fit = (data.lengths > 0) & (data.counts >= min(25, np.quantile(data.counts, 0.9))) & (data.counts <= 400)
    tracks = np.flatnonzero(fit) if fit.sum() >= 2 else np.arange(len(data))
    tracks = tracks[:: max(1, len(tracks) // _CANDIDATES)]
    rows = data.offsets[tracks, None] + np.linspace(0, data.counts[tracks] - 1, _PROBES, axis=1).astype(int)
    outlines = data.flat[rows]
    # Tracks that lie moored for long spend most of their points, and of an animation, in one place.
    strides = np.linalg.norm(np.diff(outlines, axis=1), axis=2)
    idleness = (strides < 0.15 * strides.mean(axis=1, keepdims=True)).mean(axis=1)
    extents = np.linalg.norm(np.ptp(outlines, axis=1), axis=1)
    # Large but not outlandish, and without the many laps that make a figure unreadable.
    typical = np.argsort(extents, kind="stable")[len(tracks) // 2 : max(len(tracks) * 9 // 10, 2)]
    windings = data.lengths[tracks[typical]] / np.maximum(extents[typical], 1e-300)
    best, best_score = (0, 1), np.inf
    awkwardness = abs(windings - (2.2 if "label" in data.table.columns else 1.5)) + 5 * idleness[typical]
    for a in typical[np.argsort(awkwardness, kind="stable")[:40]]:
        gaps = np.linalg.norm(outlines - outlines[a], axis=2).mean(axis=1) / max(extents[a], 1e-300)
        scores = abs(gaps - 0.1) + idleness[a] + idleness
        if "label" in data.table.columns:
            scores += (
                (data.table["label"][tracks] != data.table["label"][int(tracks[a])]).fill_null(0).to_numpy()
            )
        scores[a] = np.inf
        if scores.min() < best_score - 0.02:
            best, best_score = (a, int(scores.argmin())), scores.min()
    return int(tracks[best[0]]), int(tracks[best[1]])
