"""Mean shift as the textbook has it: every start climbs over every sample. The oracle for the kernels."""

import numpy as np


def climb(starts, points, weights, sigmas, steps=2000):
    """Where each start ends, and the density there."""
    precisions = np.broadcast_to(np.asarray(sigmas, float), points.shape) ** -2.0
    ends, density = np.array(starts, float), np.zeros(len(starts))
    moving = np.arange(len(ends))
    for _ in range(steps):
        here = ends[moving]
        distances = here**2 @ precisions.T - 2 * here @ (points * precisions).T + (points**2 * precisions).sum(axis=1)
        heights = weights * np.exp(-distances / 2)
        density[moving], pull = heights.sum(axis=1), heights @ precisions
        ends[moving] = heights @ (points * precisions) / pull
        moving = moving[((ends[moving] - here) ** 2 * pull).sum(axis=1) / density[moving] > 1e-12]
        if not len(moving):
            break
    return ends, density


def modes(points, weights, sigmas):
    """Each mode once, densest first."""
    ends, density = climb(points, points, weights, sigmas)
    unit = np.broadcast_to(sigmas, points.shape).min(axis=0)
    kept = []
    for index in np.argsort(-density):
        if all(np.linalg.norm((ends[index] - ends[other]) / unit) > 0.05 for other in kept):
            kept.append(index)
    return ends[kept], density[kept]
