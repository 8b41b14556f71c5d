"""A linear SVM that starts from the last round's answer and never copies its examples."""

import numpy as np
from scipy.optimize import minimize

from scenetune.arrays import Floats


def fit_svm(positives: Floats, negatives: Floats, cost: float, start: Floats | None = None) -> Floats:
    """Minimise |w|^2 / 2 + cost * sum(hinge^2) over rows of float32. Returns the weights, then the free bias."""
    # Centring makes the bias independent of the weights, which the optimiser needs far fewer steps for.
    centre = (positives.mean(axis=0) + negatives.mean(axis=0)) / 2

    def objective(solution: Floats) -> tuple[float, Floats]:
        weights = solution[:-1].astype(np.float32)
        value, gradient = solution[:-1] @ solution[:-1] / 2, np.append(solution[:-1], 0.0)
        for sign, examples in ((1, positives), (-1, negatives)):
            shortfall = (1 - sign * (examples @ weights + (solution[-1] - centre @ weights))).clip(0)
            value += cost * shortfall @ shortfall
            pull = np.append(shortfall.astype(np.float32) @ examples - shortfall.sum() * centre, shortfall.sum())
            gradient -= 2 * cost * sign * pull
        return float(value), gradient

    first = np.zeros(len(centre) + 1) if start is None else np.append(start[:-1], start[-1] + centre @ start[:-1])
    solution = minimize(objective, first, jac=True, method="L-BFGS-B", options={"ftol": 1e-6, "maxiter": 200}).x
    return np.append(solution[:-1], solution[-1] - centre @ solution[:-1])
