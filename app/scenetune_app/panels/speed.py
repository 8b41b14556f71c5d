"""One control between accuracy and speed, with what it costs on this clip."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

from scenetune_app import theme
from scenetune_app.jobs.speed import SpeedStudy
from scenetune_app.panels.page import Page
from scenetune_app.state.bench import Bench
from scenetune_app.state.detectors import uses_outside_boxes
from scenetune_app.widgets.basics import button, column, guard_wheel, label, note, row, rule
from scenetune_app.widgets.editors import check_box
from scenetune_app.widgets.plots import Plot
from scenetune_app.widgets.progress import ErrandProgress

if TYPE_CHECKING:
    from scenetune.detect.adaptive import Pace

_PYRAMIDS = {
    "exact": "Every size is computed exactly.",
    "fast": "Two sizes an octave are computed, and the rest approximated.",
    "faster": "One size an octave is computed, and the rest approximated.",
    "fastest": "One size an octave is computed, and every other size is skipped.",
}


def _slider(name: str) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setPageStep(1)
    slider.setAccessibleName(name)
    guard_wheel(slider)
    return slider


class SpeedPage(Page):
    key, title, glyph = "speed", "Speed", "speedometer"
    purpose = "Trade accuracy for speed. Each position scans the clip again."

    def __init__(self, bench: Bench, study: SpeedStudy) -> None:
        super().__init__(bench)
        self._study = study
        self.pace, self.level = _slider("Speed"), _slider("Level")
        self.pace.setTracking(False)
        self.pace.valueChanged.connect(self._choose_pace)
        self.level.valueChanged.connect(lambda _: self._choose_level())
        self.meaning, self.figures, self.level_times, self.level_name = note(), note(), note(), note()
        self.measure = button("Measure this clip", "chart-line", "Try each position on a few stretches.", study.measure)
        self.progress = ErrandProgress(study.errand)
        self.curve = Plot("Milliseconds a frame", "AP, %", 140)
        self.curve.area.invertX(True)  # fast is to the right, as on the slider
        self._line, self._dots = self.curve.curve(theme.SKY), self.curve.scatter(theme.SKY, 255, 8)
        self._chosen = self.curve.scatter(theme.ORANGE, 255, 13)
        self._dots.sigClicked.connect(lambda _, dots, *__: self._choose_pace(dots[0].index()))
        self.bars = Plot("Level, from the smallest objects", "Milliseconds", 120)
        self._computed, self._approximated = self.bars.bars(theme.SKY), self.bars.bars(theme.PURPLE)
        self.features = check_box("Show the features on the picture", lambda _: self._choose_level())
        self._unavailable = note()
        self._controls = column(
            column(self.pace, row(label("Accurate", "unit"), None, label("Fast", "unit")), spacing=0),
            self.meaning,
            self.measure,
            self.progress,
            self.curve,
            self.figures,
            rule(),
            label("The pyramid on this frame", "heading"),
            self.features,
            self.level,
            self.level_name,
            self.bars,
            self.level_times,
        )
        results = bench.results
        signals = (results.survey_changed, results.levels_changed, bench.document.scene_changed, study.errand.changed)
        self.lay_out(note(self.purpose), self._unavailable, self._controls, refresh_on=signals)

    def refresh(self) -> None:
        results, scan = self.bench.results, self.bench.document.scene.scan
        if uses_outside_boxes(self.bench):
            reason = "These settings are for Scenetune's own detectors. The boxes now come from another."
        else:
            reason = "" if results.ready and results.clip else "They appear once a clip is open and has its boxes."
        self._unavailable.setText(reason)
        self._unavailable.setVisible(bool(reason))
        self._controls.setVisible(not reason)
        if reason:
            return
        paces = _paces()
        alike = [place for place, pace in enumerate(paces) if pace.pyramid == scan.pyramid]
        place = min(alike, key=lambda place: abs(paces[place].every - scan.every))
        self.pace.blockSignals(True)
        self.pace.setMaximum(len(paces) - 1)
        if not self.pace.isSliderDown():
            self.pace.setValue(place)
        self.pace.blockSignals(False)
        skipping = f" One frame in {scan.every} is scanned; streaks fill in." if scan.every > 1 else ""
        self.meaning.setText(_PYRAMIDS[scan.pyramid] + skipping)
        self.measure.setVisible(self._study.errand.progress is None)
        self.progress.refresh()
        self._show_curve(place if paces[place].every == scan.every else None)
        self._show_levels()

    def _show_curve(self, place: int | None) -> None:
        found = self._study.trade_off
        self.curve.setVisible(found is not None)
        self.figures.setVisible(found is not None)
        if found is None:
            return
        times, scores = np.nan_to_num([(1000 * point.seconds, 100 * point.ap50) for point in found.points]).T
        for item in (self._line, self._dots):
            item.setData(times, scores)
        marked = [] if place is None else [place]
        self._chosen.setData(times[marked], scores[marked])
        self.curve.area.setRange(xRange=(0, 1.05 * times.max()), yRange=(max(scores.min() - 3, 0), scores.max() + 3))
        truth = "on the labelled frames" if found.on_labels else "against the exact scan's boxes"
        text = f"AP is {truth}. Click a dot to choose it."
        if place is not None:
            speed = f"{times[place]:.0f} ms a frame, {times[0] / times[place]:.1f} times the exact speed"
            text = f"{speed}, at AP {scores[place]:.1f}. {text}"
        self.figures.setText(
            text if found.suits(self.bench.document.scene) else f"Measured before your last edits. {text}"
        )

    def _show_levels(self) -> None:
        levels, shown = self.bench.results.levels, self.features.isChecked()
        times = levels.times if levels else []
        for bars, computed in ((self._computed, True), (self._approximated, False)):
            own = [each for each in times if each.computed == computed]
            bars.setVisible(bool(own))
            if own:
                bars.setOpts(
                    x=[each.number for each in own], height=[1000 * (each.features + each.scoring) for each in own]
                )
        features, scoring = (1000 * sum(getattr(each, name) for each in times) for name in ("features", "scoring"))
        key = " Blue levels are computed, and pink ones approximated." if self._approximated.isVisible() else ""
        self.level_times.setText(
            f"On one thread: {features:.0f} ms for features and {scoring:.0f} ms for scoring.{key}" if times else ""
        )
        self.level.setVisible(shown)
        if levels:
            self.level.setMaximum(max(0, len(levels.numbers) - 1))
        pictured = next((each for each in times if levels and each.number == levels.pictured), None)
        self.level_name.setVisible(shown and pictured is not None)
        if pictured:
            origin = "computed" if pictured.computed else "approximated"
            self.level_name.setText(f"Level {pictured.number}: {pictured.size_wh[0]}x{pictured.size_wh[1]}, {origin}.")

    def _choose_pace(self, place: int) -> None:
        pace = _paces()[place]
        self.bench.document.edit({"scan.pyramid": pace.pyramid, "scan.every": pace.every}, "Change the speed")

    def _choose_level(self) -> None:
        self.bench.view.update(level=self.level.value() if self.features.isChecked() else None)
        self.bench.results.levels_changed.emit()


def _paces() -> tuple[Pace, ...]:
    """Only once the kernels are loaded, since the import needs Numba."""
    from scenetune.detect.adaptive import PACES

    return PACES
