"""The best path through a filled table."""

import numpy as np

from trajviz_engine.compiled import Floats, Ints, kernel
from trajviz_engine.geometry.spaces import Space, point_at
from trajviz_engine.measures.recurrences import Recurrence

DIAGONAL, DOWN, RIGHT = range(3)


@kernel
def best_path(rule: Recurrence, space: Space, a: Floats, b: Floats, cells: Floats) -> Ints:
    """Rows of (i, j, the move that entered the cell), from first to last; ties go to the diagonal.

    DOWN advances A alone and RIGHT advances B alone. An edit measure's path may begin at any cell of
    the first row or column: the points before it are left out.
    """
    path = np.empty((len(a) + len(b), 3), np.int64)
    at = len(path)
    i, j = len(a) - 1, len(b) - 1
    while i >= 0 and j >= 0:
        p, q = point_at(space, a, i), point_at(space, b, j)
        cost, skips = rule.cost(space, p, q), (rule.skip(space, p), rule.skip(space, q))
        by_diagonal = rule.cell(cost, (np.inf, np.inf, cells[i, j]), skips)
        by_down = rule.cell(cost, (cells[i, j + 1], np.inf, np.inf), skips)
        by_right = rule.cell(cost, (np.inf, cells[i + 1, j], np.inf), skips)
        move = DIAGONAL if by_diagonal <= min(by_down, by_right) else DOWN if by_down <= by_right else RIGHT
        at -= 1
        path[at, 0], path[at, 1], path[at, 2] = i, j, move
        i, j = i - (move != RIGHT), j - (move != DOWN)
    return path[at:]
