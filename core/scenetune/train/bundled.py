"""Rebuilds the bundled models: python -m scenetune.train.bundled POSITIVES NEGATIVES OUTPUT_FOLDER"""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import typer

from scenetune.arrays import Floats, Image, Size
from scenetune.detect.fhog import Fhog
from scenetune.detect.geometry import Box
from scenetune.detect.model import Description, Features, Model
from scenetune.detect.scan import levels_for
from scenetune.errors import ScenetuneError
from scenetune.files import read_bytes
from scenetune.threads import map_threaded
from scenetune.train.examples import coarsened, hardest_examples, window_example
from scenetune.train.svm import fit_svm

# Each positive is a crop with a person of this size at its centre.
PERSON_WH = (96 * 0.36, 96)
RISE = 2.5  # crop pixels; labels on real footage put the person this far above the crop's centre

# The root of each pixel and a floor under the contrast keep the noise of dark, flat areas from passing for edges.
FEATURES = Fhog(kind="fhog", gamma=True, noise=2)

NOTE = (
    "Trained on the 2,416 training crops of the INRIA Person data set (Dalal and Triggs) and 808 background pictures "
    "from Naotoshi Seo's Haar training tutorial. "
    "Rebuild: python -m scenetune.train.bundled POSITIVES NEGATIVES OUTPUT_FOLDER"
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    name: str
    window_wh: Size
    zoom: float  # model pixels for each pixel of a crop
    share: float  # of the person's height, from the head down
    cost: float = 0.01
    rounds: int = 3  # the first takes random negatives, the others hard ones
    copies: int = 2  # of each positive; all but the first are moved, resized and coarsened a little
    coarsest: float = 2.5  # cameras that need an upscale show people this much less sharply than photographs
    hog: Features = FEATURES

    def describe(self, bias: float = 0.0) -> Description:
        width, height = (side * self.zoom for side in PERSON_WH)
        left, top = (self.window_wh[0] - width) / 2, (self.window_wh[1] - height * self.share) / 2 - RISE * self.zoom
        return Description(
            name=self.name,
            note=NOTE,
            hog=self.hog,
            window_wh=self.window_wh,
            object_box=(left, top, left + width, top + height * self.share),
            whole_box=(left, top, left + width, top + height),
            bias=bias,
        )

    def window_in(self, crop: Image, shift: Floats, resize: float) -> Box:
        """`shift` is in model pixels."""
        centre = np.array([crop.shape[1], crop.shape[0] - PERSON_WH[1] * (1 - self.share)]) / 2 + shift / self.zoom
        half = np.array(self.window_wh) * resize / self.zoom / 2
        return (*(centre - half).tolist(), *(centre + half).tolist())


RECIPES = (
    Recipe("person", (64, 128), zoom=1, share=1, coarsest=4),
    # The paper's 96x88 window does as well, but costs twice the time and needs people half as large again.
    Recipe("upper-body", (64, 64), zoom=4 / 3, share=1 / 3),
)


def train(recipe: Recipe, crops: list[Image], backgrounds: list[Image]) -> Model:
    """Seeded: the same pictures give the same model."""
    shape = recipe.describe().weight_shape
    positives = _stack(map_threaded(partial(_positives, recipe), list(enumerate(crops))))
    model, solution = Model(recipe.describe(), np.zeros(shape, np.float32)), None
    negatives = positives[:0]
    for number in range(recipe.rounds):
        found = map_threaded(partial(_negatives, recipe, model, number), list(enumerate(backgrounds)))
        if number:
            found += map_threaded(partial(_close_ups, recipe, model, number), list(enumerate(crops))[number % 2 :: 2])
        # Negatives far beyond the margin no longer matter.
        still_hard = negatives[negatives @ model.weights.ravel() + model.description.bias > -1.2]
        negatives = _stack([list(still_hard), *found])
        solution = fit_svm(positives, negatives, recipe.cost / recipe.copies, solution)
        model = Model(recipe.describe(float(solution[-1])), solution[:-1].reshape(shape).astype(np.float32))
        _log.info("%s, round %d: %d positives, %d negatives", recipe.name, number + 1, len(positives), len(negatives))
    return model


def _stack(lists: list[list[Floats]]) -> Floats:
    return np.array([example for examples in lists for example in examples], np.float32)


def _positives(recipe: Recipe, numbered: tuple[int, Image]) -> list[Floats]:
    random, crop, description = np.random.default_rng(numbered[0]), numbered[1], recipe.describe()
    examples = [window_example(description, crop, recipe.window_in(crop, np.zeros(2), 1))]
    for _ in range(recipe.copies - 1):
        window = recipe.window_in(crop, random.uniform(-2, 2, 2), random.uniform(0.97, 1.03))
        blur = random.uniform(1, max(1, recipe.coarsest / recipe.zoom))
        examples.append(window_example(description, coarsened(crop, blur), window))
    return examples


def _negatives(recipe: Recipe, model: Model, round_number: int, numbered: tuple[int, Image]) -> list[Floats]:
    """Backgrounds are enlarged as much as the positives, or the model would learn that people are blurred."""
    random, image = np.random.default_rng([round_number, numbered[0]]), numbered[1]
    upscale = random.uniform(recipe.zoom, max(recipe.coarsest, recipe.zoom * 1.2))
    image = image[:, :: random.choice([-1, 1])]
    if recipe.zoom > 1:  # a smaller copy, enlarged, shows whole objects at the positives' sharpness
        shrink = random.uniform(0.4, 1)
        image = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    levels = levels_for([model], (image.shape[1], image.shape[0]), upscale, 1.25, 0)
    return hardest_examples(model, np.ascontiguousarray(image), levels, 20 if round_number else 10, -1.0, random)


def _close_ups(recipe: Recipe, model: Model, round_number: int, numbered: tuple[int, Image]) -> list[Floats]:
    """A leg or a sleeve, seen far too large, is the commonest false positive on a busy scene."""
    random, crop = np.random.default_rng([round_number, numbered[0]]), numbered[1]
    upscale = recipe.zoom * random.uniform(1.7, 2.6)
    levels = levels_for([model], (crop.shape[1], crop.shape[0]), upscale, 2, 0)[:1]
    return hardest_examples(model, crop, levels, 2, -1.0, random)


def read_folder(folder: Path) -> list[Image]:
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    if not paths:
        raise ScenetuneError(f"{folder} holds no JPEG or PNG pictures. Check the path.")
    images = []
    for path in paths:
        data = np.frombuffer(read_bytes(path, "picture"), np.uint8)
        if not len(data) or (image := cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)) is None:
            raise ScenetuneError(f"{path} is not a picture. Remove it.")
        images.append(image)
    return images


def rebuild(positives: Path, negatives: Path, output_folder: Path) -> None:
    """Train the bundled models on 96x160 crops of people and on pictures without people."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        crops, backgrounds = read_folder(positives), read_folder(negatives)
        for recipe in RECIPES:
            train(recipe, crops, backgrounds).save(output_folder / f"{recipe.name}.npz")
    except ScenetuneError as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    typer.run(rebuild)
