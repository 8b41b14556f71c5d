"""Mean shift on clustered samples beside scikit-learn's, and its distance from the exact modes."""

import sys
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import typer
from sklearn.cluster import MeanShift

import scenetune
from peers import seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import plain_mean_shift


def main(samples: int = 100_000, dimensions: int = 5, clusters: int = 20, spread: float = 0.5) -> None:
    """One thread each. --spread is a cluster's standard deviation, in bandwidths."""
    scenetune.set_threads(1)
    random = np.random.default_rng(0)
    centres = random.uniform(0, 100, (clusters, dimensions))
    points = centres[random.integers(clusters, size=samples)] + random.normal(0, spread, (samples, dimensions))
    weights = random.uniform(0.1, 2, samples)
    theirs = seconds(partial(MeanShift(bandwidth=2, bin_seeding=True).fit, points), 1)[0]
    print("| Sigma | Spread | scikit-learn | Scenetune | Ratio | Modes | Farthest from exact |")
    print("|---|---|---|---|---|---|---|")
    for name, sigmas in (("one number", np.array(1.0)), ("one a sample", random.uniform(0.8, 1.25, points.shape))):
        find = partial(scenetune.mean_shift, points, weights, sigmas, "cpu")
        modes = find().points
        ours = median(seconds(find, 9))
        exact = plain_mean_shift.climb(centres, points, weights, sigmas)[0]
        error = np.linalg.norm(exact[:, None] - modes, axis=2).min(axis=1).max()
        print(
            f"| {name} | {spread} | {theirs:.2f} s | {ours * 1e3:.1f} ms | {theirs / ours:.0f}x "
            f"| {len(modes)} of {clusters} | {error:.4f} bandwidths |"
        )


if __name__ == "__main__":
    typer.run(main)
