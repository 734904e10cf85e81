"""The twelve measures against the fastest libraries. Our side includes building the dataset."""

from functools import partial

import numpy as np
from harness import Report, close, real_data  # isort: split

import traj_dist_rs as rs
from dtaidistance import dtw, dtw_ndim
from scipy.linalg import orthogonal_procrustes

import trajviz_engine as tv

RS = "traj-dist-rs"
DTAI = "dtaidistance"


def walks(count: int, shortest: int, longest: int, dims: int = 2, seed: int = 0) -> list[np.ndarray]:
    """Synthetic random walks."""
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(n, dims)).cumsum(axis=0) for n in rng.integers(shortest, longest + 1, count)]


def real_tracks(name: str, count: int) -> list[np.ndarray] | None:
    """Metres on the file's plane, so that both sides get the same planar arrays."""
    if (data := real_data(name)) is None:
        return None
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(data.counts > 1))[:count]
    return [data.flat[data.offsets[i] : data.offsets[i + 1]].copy() for i in chosen]


def ours(tracks: list[np.ndarray], key: str, **parameters: object) -> partial:
    return partial(tv.pairwise, tracks, tv.measure(key, **parameters))


def same_pairs(matrix: np.ndarray, condensed: np.ndarray) -> bool:
    return close(matrix[np.triu_indices(len(matrix), 1)], np.asarray(condensed))


def dtai_matrix(tracks: list[np.ndarray], **options: object) -> partial:
    return partial(dtw_ndim.distance_matrix_fast, tracks, ndim=tracks[0].shape[1], compact=True, **options)


def evenly(points: np.ndarray, count: int) -> np.ndarray:
    arc = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    return np.column_stack([np.interp(np.linspace(0, arc[-1], count), arc, axis) for axis in points.T])


def procrustes_then_dtw(tracks: list[np.ndarray]) -> list[float]:
    shapes = [shape - shape.mean(axis=0) for shape in (evenly(track, 60) for track in tracks)]
    shapes = [shape / (np.linalg.norm(shape, axis=1).mean() or 1) for shape in shapes]
    return [
        dtw_ndim.distance_fast(a, b @ orthogonal_procrustes(b, a, check_finite=False)[0])
        for i, a in enumerate(shapes)
        for b in shapes[i + 1 :]
    ]


def angles_then_dtw(tracks: list[np.ndarray]) -> np.ndarray:
    steps = np.diff([evenly(track, 65) for track in tracks], axis=1)
    angles = np.arctan2(steps[..., 1], steps[..., 0])
    angles -= angles.mean(axis=1, keepdims=True)
    return dtw.distance_matrix_fast(angles, window=14, compact=True, inner_dist="euclidean")


def bracketed(frechet: np.ndarray, tracks: list[np.ndarray]) -> bool:
    """The discrete Fréchet distance lies above the true one, by at most the longest step."""
    fine = [evenly_by_index(track, 20) for track in tracks[:12]]
    excess = tv.pairwise(fine, "discrete_frechet") - frechet[:12, :12]
    steps = np.array([np.linalg.norm(np.diff(track, axis=0), axis=1).max() for track in fine])
    return bool(((excess > -1e-6) & (excess <= np.maximum.outer(steps, steps) + 1e-6)).all())


def evenly_by_index(points: np.ndarray, pieces: int) -> np.ndarray:
    at = np.arange((len(points) - 1) * pieces + 1) / pieces
    return np.column_stack([np.interp(at, np.arange(len(points)), axis) for axis in points.T])


def all_pairs(report: Report, label: str, tracks: list[np.ndarray], eps: float, share: float) -> None:
    """Every row of the table on one set of tracks, at `share` of the row's target."""

    def race(
        name: str, mine: partial, peer: str, theirs: partial, target: float, checked: bool = True
    ) -> None:
        report.race(f"{name}, {label}", mine, peer, theirs, target * share, same_pairs if checked else None)

    race("dtw squared", ours(tracks, "dtw", cost="squared"), DTAI, dtai_matrix(tracks), 20)
    few = tracks[:150]
    mirrored = ours(few, "rst", cost="squared", mirror=True)
    # On flat or straight tracks several rotations fit equally well, and the two sides may pick differently.
    race("rst", mirrored, "SciPy + " + DTAI, partial(procrustes_then_dtw, few), 20, "walks" in label)
    if tracks[0].shape[1] == 3:
        return
    # The peer has neither optimal centring nor the circular cost, so values are compared on its simpler form.
    peer = "NumPy + " + DTAI, partial(angles_then_dtw, tracks[:1000])
    race("aal", ours(tracks[:1000], "aal"), *peer, 10, False)
    if "walks" in label:
        race("aal as the peer's", ours(tracks, "aal", centring="mean", cost="absolute"), *peer, 10)
    rows = [
        ("dtw", {}, rs.Metric.dtw(), 6, True),
        ("erp", {}, rs.Metric.erp(g=[0.0, 0.0]), 6, False),  # the peer's borders are not running sums
        ("lcss", {"eps": eps}, rs.Metric.lcss(eps=eps), 8, True),
        ("edr", {"eps": eps}, rs.Metric.edr(eps=eps), 8, False),  # the peer's borders are zero
        ("discrete_frechet", {}, rs.Metric.discret_frechet(), 8, True),
        ("hausdorff", {}, rs.Metric.hausdorff(), 8, True),
        ("sspd", {}, rs.Metric.sspd(), 8, True),
    ]
    for key, parameters, metric, target, checked in rows:
        race(key, ours(tracks, key, **parameters), RS, partial(rs.pdist, tracks, metric), target, checked)
    few = tracks[: max(12, int(len(tracks) * 2000 / sum(map(len, tracks))))]
    # The peer is wrong on about a third of pairs, so ours is held to the discrete form on finer tracks.
    theirs, name = partial(rs.pdist, few, rs.Metric.frechet()), f"frechet, {label}"
    report.race(name, ours(few, "frechet"), RS, theirs, 2 * share, lambda mine, _: bracketed(mine, few))


def on_the_globe(report: Report, label: str, name: str, count: int) -> None:
    """Longitudes and latitudes. The peer's Earth is a sphere, so DTW agrees to 1 % and the rest is not compared."""
    if (data := real_data(name)) is None:
        return
    data = data.subset(np.random.default_rng(0).permutation(np.flatnonzero(data.counts > 1))[:count])
    tracks = [track.points.copy() for track in data]

    def roughly(matrix: np.ndarray, condensed: np.ndarray) -> bool:
        return np.allclose(matrix[np.triu_indices(len(matrix), 1)], condensed, rtol=0.01)

    for key in "dtw", "hausdorff", "sspd":
        theirs = partial(rs.pdist, tracks, getattr(rs.Metric, key)("spherical"))
        report.race(
            f"{key} on the globe, {label}",
            lambda key=key: tv.pairwise(data.replace(), key),
            RS,
            theirs,
            same=roughly if key == "dtw" else None,
        )


def single_pairs(report: Report) -> None:
    for size in 600, 5000:
        a, b = walks(2, size, size)
        squared, plain = tv.measure("dtw", cost="squared"), tv.measure("dtw")
        name = f"one dtw pair of {size}"
        report.race(
            name + ", squared", partial(squared, a, b), DTAI, partial(dtw_ndim.distance_fast, a, b), 2
        )
        report.race(name, partial(plain, a, b), RS, lambda a=a, b=b: rs.dtw(a, b, "euclidean").distance, 2)
    a, b = walks(2, 5, 7)
    for key in tv.MEASURES:
        measure = tv.measure(key, **({"eps": 1} if key in ("lcss", "edr") else {}))
        if key == "rst":
            peer = "SciPy + " + DTAI, partial(procrustes_then_dtw, [a, b])
            report.race("tiny pair, rst", partial(measure, a, b), *peer, 1, None)
        else:
            report.time(f"tiny pair, {key}", partial(measure, a, b), 20e-6)


def run(report: Report) -> None:
    all_pairs(report, "300 walks of 40 to 160", walks(300, 40, 160), 2.0, 1)
    long = walks(80, 650, 650)
    report.race("td, 80 walks of 650", ours(long, "td"), "our lcss", ours(long, "lcss", eps=2), 10, None)
    single_pairs(report)
    all_pairs(report, "300 3D walks", walks(300, 40, 160, 3), 2.0, 0.5)
    for label, tracks in (
        ("300 walks of 100", walks(300, 100, 100)),
        ("300 walks of 40 to 160", walks(300, 40, 160)),
    ):
        mine, theirs = ours(tracks, "dtw", cost="squared", radius=10), dtai_matrix(tracks, window=11)
        report.race(f"dtw squared, radius 10, {label}", mine, DTAI, theirs, 10, same_pairs)
    if taxis := real_tracks("sf_taxi_trips.parquet", 2000):
        all_pairs(report, "2,000 taxi trips", taxis, 200.0, 0.5)
    if ships := real_tracks("ny_harbor_ships.csv.gz", 120):
        all_pairs(report, "120 ship tracks", ships, 200.0, 0.5)
    on_the_globe(report, "40 ships", "ny_harbor_ships.csv.gz", 40)
    on_the_globe(report, "300 storms", "formats/ibtracs_storms.csv.xz", 300)
