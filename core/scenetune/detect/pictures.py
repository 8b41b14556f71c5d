"""Features and weights, drawn."""

import cv2
import numpy as np

from scenetune.arrays import Floats, Image
from scenetune.detect.model import Features


def star_picture(hog: Features, values: Floats, block_pixels: int) -> Image:
    """From (rows, columns, channels): a star for each block, with a ray along each edge that has a positive value."""
    strengths, gradients = hog.edges(values)
    strengths = (strengths.clip(0) / max(strengths.max(), 1e-12)).astype(np.float32)
    rows, columns, _ = strengths.shape
    stars = np.zeros((rows, block_pixels, columns, block_pixels), np.float32)
    centre = np.full(2, (block_pixels - 1) / 2)
    for number, gradient in enumerate(gradients):
        along_edge = np.array([-np.sin(gradient), np.cos(gradient)]) * centre
        start, end = (np.rint(centre + side * along_edge).astype(int).tolist() for side in (-1, 1))
        stroke = cv2.line(np.zeros((block_pixels, block_pixels), np.uint8), start, end, (255,), 1, cv2.LINE_AA)
        np.maximum(stars, strengths[:, None, :, None, number] * stroke[:, None], out=stars)
    return stars.reshape(rows * block_pixels, -1).astype(np.uint8)
