"""Slow, obvious twins of the twelve measures. `d` is the distance between two points."""

import math
from functools import cache
from itertools import pairwise

import numpy as np
from pyproj import Geod, Proj

GEOD = Geod(ellps="WGS84")


def geodesic(p, q):
    return GEOD.inv(p[0], p[1], q[0], q[1])[2]


def in_band(n, m, radius=None, window=None):
    radii = [max(n, m) if radius is None else radius]
    if window is not None:
        radii.append(math.ceil(round(window * max(n, m), 9)))
    return lambda i, j: -min(radii) - max(0, n - m) <= j - i <= min(radii) + max(0, m - n)


def coupling(a, b, cost, join, diagonal=1, **band):
    allowed = in_band(len(a), len(b), **band)
    best = {}
    for i, j in np.ndindex(len(a), len(b)):
        if allowed(i, j):
            here = cost(a[i], b[j])
            steps = ((i - 1, j), 1), ((i, j - 1), 1), ((i - 1, j - 1), diagonal)
            best[i, j] = min(
                (join(best[at], times * here) for at, times in steps if at in best), default=here
            )
    return best[len(a) - 1, len(b) - 1]


def dtw(a, b, d=math.dist, cost="euclidean", convention=None, **band):
    power = 2 if cost == "squared" or convention in ("aeon", "tslearn", "dtaidistance") else 1
    diagonal = 2 if convention == "dtw-python" else 1
    total = coupling(a, b, lambda p, q: d(p, q) ** power, lambda x, y: x + y, diagonal, **band)
    return total if convention == "aeon" else total ** (1 / power)


def discrete_frechet(a, b, d=math.dist):
    return coupling(a, b, d, max)


def lcss(a, b, d=math.dist, *, eps, **band):
    allowed = in_band(len(a), len(b), **band)
    common = np.zeros((len(a) + 1, len(b) + 1))
    for i, j in np.ndindex(len(a), len(b)):
        match = allowed(i, j) and d(a[i], b[j]) <= eps
        common[i + 1, j + 1] = common[i, j] + 1 if match else max(common[i, j + 1], common[i + 1, j])
    return 1 - common[-1, -1] / min(len(a), len(b))


def cheapest_edits(a, b, replace, omit):
    @cache
    def rest(i, j):
        options = [omit(a[i]) + rest(i + 1, j)] if i < len(a) else []
        options += [omit(b[j]) + rest(i, j + 1)] if j < len(b) else []
        options += [replace(a[i], b[j]) + rest(i + 1, j + 1)] if i < len(a) and j < len(b) else []
        return min(options, default=0)

    return rest(0, 0)


def edr(a, b, d=math.dist, *, eps):
    return cheapest_edits(a, b, lambda p, q: d(p, q) > eps, lambda p: 1) / max(len(a), len(b))


def erp(a, b, d=math.dist, gap=None):
    return cheapest_edits(a, b, d, lambda p: d(p, gap or [0] * len(p)))


def along(points, d=math.dist):
    return np.cumsum([0] + [d(p, q) for p, q in pairwise(points)])


def resampled(points, count, keys=None):
    keys = along(points) if keys is None else keys
    return np.column_stack([np.interp(np.linspace(0, keys[-1], count), keys, axis) for axis in points.T])


def euclidean(a, b, d=math.dist):
    if len(a) != len(b):
        count = max(len(a), len(b))
        a, b = (resampled(t, count, np.arange(len(t)) if t.shape[1] == 1 else along(t, d)) for t in (a, b))
    return math.sqrt(sum(d(p, q) ** 2 for p, q in zip(a, b)))


def segments(line):
    return list(pairwise(line)) or [(line[0], line[0])]


def to_segment(p, start, end):
    step = end - start
    share = np.clip((p - start) @ step / (step @ step), 0, 1) if step.any() else 0
    return math.dist(p, start + share * step)


def gaps(vertices, line):
    return [min(to_segment(p, *segment) for segment in segments(line)) for p in vertices]


def hausdorff(a, b):
    return max(gaps(a, b) + gaps(b, a))


def sspd(a, b):
    return (np.mean(gaps(a, b)) + np.mean(gaps(b, a))) / 2


def free_part(p, start, end, leash, earliest):
    """The first share of a segment, from `earliest` on, within the leash of p."""
    step, offset = end - start, start - p
    a, b, c = step @ step, step @ offset, offset @ offset - leash**2
    if a == 0:
        return earliest if c <= 0 else math.inf
    if b * b < a * c:
        return math.inf
    low, high = (-b - math.sqrt(b * b - a * c)) / a, (-b + math.sqrt(b * b - a * c)) / a
    return max(low, earliest) if max(low, earliest) <= min(high, 1) else math.inf


def walkable(a, b, leash):
    tops, sides = {(-1, 0): 0.0}, {}
    for i, j in np.ndindex(len(a) - 1, len(b) - 1):
        below, left = tops.get((i - 1, j), math.inf), sides.get((i, j - 1), math.inf)
        tops[i, j] = free_part(a[i + 1], b[j], b[j + 1], leash, 0 if left < math.inf else below)
        sides[i, j] = free_part(b[j + 1], a[i], a[i + 1], leash, 0 if below < math.inf else left)
    return min(below, left) < math.inf


def frechet(a, b):
    low, high = max(math.dist(a[0], b[0]), math.dist(a[-1], b[-1])), discrete_frechet(a, b)
    while min(len(a), len(b)) > 1 and high - low > 1e-8 * high:
        middle = (low + high) / 2
        low, high = (low, middle) if walkable(a, b, middle) else (middle, high)
    return high


def subdivided(points, longest):
    parts = [np.linspace(p, q, int(math.dist(p, q) / longest) + 2)[1:] for p, q in pairwise(points)]
    return np.vstack([points[:1], *parts])


def flattened(points, plane):
    return points if points.shape[1] == 2 else points[:, ["xyz".index(axis) for axis in plane]]


def td(a, b, published=False, plane=None):
    a, b = flattened(a, plane), flattened(b, plane)
    if not published:
        a, b = sorted((a, b), key=lambda track: (len(track), track.tolist()))
    i = j = area = 0
    while True:
        a_ended, b_ended = i == len(a) - 1, j == len(b) - 1
        if (a_ended or b_ended) if published else (a_ended and b_ended):
            break
        advance_b = a_ended
        if not a_ended and not b_ended:
            to_b, to_a = math.dist(a[i], b[j + 1]), math.dist(b[j], a[i + 1])
            tie = to_b == to_a and not published
            advance_b = j / (len(b) - 1) <= i / (len(a) - 1) if tie else to_b <= to_a
        third = b[j + 1] if advance_b else a[i + 1]
        area += abs(np.linalg.det([b[j] - a[i], third - a[i]])) / 2
        i, j = (i, j + 1) if advance_b else (i + 1, j)
    length = (along(a)[-1] + along(b)[-1]) / 2
    return area / length if length else math.dist(a[0], b[0])


def wrapped(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def angles_of(points, count, reference, centring):
    z = resampled(points, count) @ [1, 1j]
    steps = np.diff(z)
    if not steps.any():
        return np.zeros(count - 1)
    if reference == "relative":
        return np.angle(steps[1:] / steps[:-1])
    if reference == "centroid":
        return np.angle(steps / (z - z.mean())[:-1])
    angles = np.angle(steps)
    if centring == "optimal":  # the best offset is the mean, plus some whole turns shared among the angles
        offsets = angles.mean() + 2 * np.pi * np.arange(len(angles)) / len(angles)
        return wrapped(angles - min(offsets, key=lambda offset: (wrapped(angles - offset) ** 2).sum()))
    for _ in range(20 if centring == "iterative" else 0):
        angles = wrapped(angles - angles.mean())
    return angles - angles.mean() if centring == "mean" else angles


def aal(a, b, count=65, reference="exact", centring="optimal", plane=None, published=False, radius=None):
    centring = "iterative" if published else centring
    first, second = (angles_of(flattened(t, plane), count, reference, centring) for t in (a, b))
    band = {"window": 0.2} if radius is None else {"radius": radius}
    return dtw(first, second, lambda x, y: abs(x - y if published else wrapped(x - y)), **band)


def standardised(points):
    centred = points - points[0] - (points - points[0]).mean(axis=0)
    return centred / (np.linalg.norm(centred, axis=1).mean() or 1)


def best_rotation(target, moving, mirror=False, upright=False):
    free = 2 if upright else target.shape[1]
    u, _, vt = np.linalg.svd(moving[:, :free].T @ target[:, :free])
    if not mirror:
        vt[-1] *= np.sign(np.linalg.det(u @ vt))
    rotation = np.eye(target.shape[1])
    rotation[:free, :free] = (u @ vt).T
    return rotation


def rst(a, b, inner="dtw", count=60, published=False, mirror=False, upright=False, **options):
    a, b = (
        resampled(standardised(t), count) if published else standardised(resampled(t, count)) for t in (a, b)
    )
    b = b @ best_rotation(a, b, mirror or published, upright).T
    return {"dtw": dtw, "lcss": lcss, "euclidean": euclidean}[inner](a, b, **options)


ON_POINTS = {twin.__name__: twin for twin in (euclidean, dtw, lcss, edr, erp, discrete_frechet)}
TWINS = ON_POINTS | {twin.__name__: twin for twin in (aal, rst, td, frechet, hausdorff, sspd)}


def value(key, a, b, **parameters):
    """A measure on two trajectories. Geographic ones must be near each other."""
    if not a.geographic:
        return TWINS[key](a.points, b.points, **parameters)
    if key in ON_POINTS:
        return TWINS[key](a.points, b.points, geodesic, **parameters)
    plane = Proj(proj="aeqd", lon_0=a.points[0, 0], lat_0=a.points[0, 1], ellps="WGS84")
    return TWINS[key](*(np.column_stack(plane(*track.points.T)) for track in (a, b)), **parameters)
