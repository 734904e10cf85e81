"""Antialiased lines, one pixel at a time."""

import math
from itertools import pairwise

import numpy as np


def counts(tracks, width, height):
    """`tracks` are in pixels, with pixel centres at whole numbers."""
    image = np.zeros((height, width))

    def add(column, row, weight):
        if 0 <= column < width and 0 <= row < height:
            image[row, column] += weight

    def neighbours(value):
        return (math.floor(value), 1 - value % 1), (math.floor(value) + 1, value % 1)

    for track in tracks:
        for column, across in neighbours(track[0][0]):
            for row, up in neighbours(track[0][1]):
                add(column, row, across * up)
        for start, end in pairwise(track):
            along = int(abs(end[1] - start[1]) > abs(end[0] - start[0]))
            for u in range((width, height)[along]):
                if min(start[along], end[along]) <= u < max(start[along], end[along]):
                    stride = (end - start) / (end[along] - start[along])
                    for v, share in neighbours(start[1 - along] + (u - start[along]) * stride[1 - along]):
                        add(*((v, u) if along else (u, v)), share * math.hypot(*stride))
    return image
