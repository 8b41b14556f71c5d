"""The ways in which YOLO exports arrange their first output."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from scenetune.arrays import Floats, Ints, Size

_STRIDES = (8, 16, 32)
_COCO_CLASSES = 80
_SMALL = 16  # no coordinate beyond this means that they are not pixels


@dataclass(frozen=True)
class OutputLayout:
    """A row is one candidate box.

    scores       centre, size, a score for each class (YOLOv8, 9, 11, 12, RT-DETR)
    objectness   centre, size, objectness, a score for each class (YOLOv5, 6, 7, and YOLOX with its decoding)
    grid         as objectness, but relative to grid cells (YOLOX)
    final        corners, score, class, already suppressed (YOLOv10, 26, and exports with NMS)
    batched      image number, corners, class, score, already suppressed (YOLOv7 end to end)
    """

    rows: Literal["scores", "objectness", "grid", "final", "batched"]
    input_wh: Size
    class_count: int | None = None  # unknown where a row names its class
    transposed: bool = False
    fractions: bool = False
    is_yolox: bool = False  # it takes BGR from 0 to 255, padded at the right and the bottom

    @classmethod
    def of(cls, output: Floats, input_wh: Size, named_classes: int) -> Self | None:
        """From the output for any picture, and the number of names that the model carries."""
        if output.ndim == 2 and output.shape[1] == 7:
            return cls("batched", input_wh)
        if output.ndim != 3 or len(output) != 1:
            return None
        cells = len(_grid(input_wh))
        with_fourth_level = cells + (input_wh[0] // 64) * (input_wh[1] // 64) * (min(input_wh) > 64)
        dense_counts = {anchors * count for anchors in (1, 3) for count in (cells, with_fourth_level)}
        table = output[0]
        if table.shape[1] == 6 and len(table) not in dense_counts and _is_final(table):
            return cls("final", input_wh)

        classes = named_classes or _COCO_CLASSES

        def unlikeliness(axis: int) -> tuple[bool, ...]:
            """That this axis holds a box's values. The fifth of them is always a probability."""
            side = table.shape[axis]
            if side < 5:
                return (True, True)
            fifth, misfit = table.take(4, axis), side - classes not in (4, 5)
            is_probability = bool(((fifth >= 0) & (fifth <= 1)).all())
            return (
                False,
                not is_probability,
                misfit and named_classes > 0,
                side in dense_counts,
                misfit,
                side > min(table.shape),
            )

        transposed = unlikeliness(0) <= unlikeliness(1)
        table = table.T if transposed else table
        width = table.shape[1]
        if width < 4 + max(named_classes, 1):
            return None
        small = bool(abs(table[:, :4]).max(initial=0) < _SMALL)
        # Masks and key points follow the scores, so a longer row says nothing; objectness comes in rows only.
        if width == 4 + classes or width == 5 or (transposed and width != 5 + classes):
            return cls("scores", input_wh, named_classes or width - 4, transposed, small)
        if small and len(table) == cells:
            return cls("grid", input_wh, named_classes or width - 5, transposed, is_yolox=True)
        # With one box a cell it is YOLOX or YOLOv6, whose objectness is a constant 1.
        is_yolox = len(table) in (cells, with_fourth_level) and bool((table[:, 4] < 1).any())
        return cls("objectness", input_wh, named_classes or width - 5, transposed, small, is_yolox)

    @property
    def is_suppressed(self) -> bool:
        return self.rows in ("final", "batched")

    def boxes(self, output: Floats, classes: list[int], floor: float) -> tuple[Floats, Floats]:
        """The corners, in the input's pixels, and the scores of these classes' boxes from `floor` up."""
        table = output.reshape(output.shape[-2:]).astype(np.float32, copy=False)
        if self.is_suppressed:
            table = table if self.rows == "final" else table[:, [1, 2, 3, 4, 6, 5]]
            table = table[np.isin(table[:, 5], classes) & (table[:, 4] >= floor)]
            return table[:, :4], table[:, 4]
        table = table.T if self.transposed else table
        if self.rows == "scores":
            scores = table[:, np.add(classes, 4)].max(axis=1)
        else:
            scores = table[:, np.add(classes, 5)].max(axis=1) * table[:, 4]
        kept = scores >= floor
        centres: Floats = table[kept, :2]
        sizes: Floats = table[kept, 2:4]
        if self.rows == "grid":
            cells = _grid(self.input_wh)[kept]
            centres, sizes = (centres + cells[:, :2]) * cells[:, 2:], np.exp(sizes) * cells[:, 2:]
        elif self.fractions:
            centres, sizes = centres * self.input_wh, sizes * self.input_wh
        return np.hstack([centres - sizes / 2, centres + sizes / 2]), scores[kept]


def _is_final(table: Floats) -> bool:
    """A model with one class and objectness also has six columns."""
    scored = table[table[:, 4] > 0]
    return bool((table[:, 5] % 1 == 0).all() and (scored[:, 2:4] >= scored[:, :2]).all())


def _grid(input_wh: Size) -> Ints:
    """The column, row and stride of each cell, finest level first."""
    levels = []
    for stride in _STRIDES:
        rows, columns = np.indices((input_wh[1] // stride, input_wh[0] // stride)).reshape(2, -1)
        levels.append(np.column_stack([columns, rows, np.full(len(rows), stride)]))
    return np.concatenate(levels)
