"""An editor for each kind of field in the scene model, chosen by the field's type."""

import json
import math
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_json
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QGridLayout, QLineEdit, QSlider, QWidget

from scenetune_app.state.fields import bounds_of, unit_of, without_none
from scenetune_app.widgets.basics import guard_wheel, label, line

_SLIDER_STEPS = 1000


class Editor(QWidget):
    """A title with its input. The third column is left for the form's reset button."""

    edited = Signal(object, object)  # the value, and the gesture that it belongs to

    def __init__(self, title: str) -> None:
        super().__init__()
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setHorizontalSpacing(4)
        self.grid.setVerticalSpacing(0)
        self.grid.setColumnStretch(0, 1)
        self.grid.setColumnMinimumWidth(2, 22)
        self.grid.setRowMinimumHeight(0, 24)
        self.title = label(title, wrap=True)
        self.grid.addWidget(self.title, 0, 0)

    def show_value(self, value: Any) -> None:
        raise NotImplementedError


class SwitchEditor(Editor):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.box = check_box("", lambda on: self.edited.emit(on, None))
        self.box.setAccessibleName(title)
        self.grid.addWidget(self.box, 0, 1)

    def show_value(self, value: bool) -> None:
        self.box.setChecked(value)


class ChoiceEditor(Editor):
    def __init__(self, title: str, choices: tuple[Any, ...]) -> None:
        super().__init__(title)
        self._choices = choices
        self.box = QComboBox()
        self.box.addItems([_spoken(choice) for choice in choices])
        self.box.activated.connect(lambda index: self.edited.emit(choices[index], None))
        guard_wheel(self.box)
        self.grid.addWidget(self.box, 0, 1)

    def show_value(self, value: Any) -> None:
        self.box.setCurrentIndex(self._choices.index(value))


class SubsetEditor(Editor):
    def __init__(self, title: str, choices: tuple[Any, ...]) -> None:
        super().__init__(title)
        self.boxes = {choice: check_box(_spoken(choice), lambda _: self._send()) for choice in choices}
        self.grid.addLayout(line(*self.boxes.values(), None), 1, 0, 1, 3)

    def _send(self) -> None:
        self.edited.emit(tuple(choice for choice, box in self.boxes.items() if box.isChecked()), None)

    def show_value(self, value: tuple[Any, ...]) -> None:
        for choice, box in self.boxes.items():
            box.setChecked(choice in value)


class TextEditor(Editor):
    """Text, or with `as_json` any value that has no editor of its own."""

    def __init__(self, title: str, optional: bool, as_json: bool = False) -> None:
        super().__init__(title)
        self._optional, self._as_json = optional, as_json
        self.box = QLineEdit(placeholderText="None" if optional else "")
        self.box.setFixedWidth(140)
        self.box.editingFinished.connect(self._send)
        self.grid.addWidget(self.box, 0, 1)

    def _send(self) -> None:
        if not self.box.isModified():
            return
        self.box.setModified(False)
        value: Any = self.box.text()
        if self._optional and not value.strip():
            value = None
        elif self._as_json:
            try:
                value = json.loads(value)
            except ValueError:
                value = self.box.text()  # the scene refuses it, and says what it expects
        self.edited.emit(value, None)

    def show_value(self, value: Any) -> None:
        self.box.setText("" if value is None else to_json(value).decode() if self._as_json else value)
        self.box.setCursorPosition(0)


class NumberEditor(Editor):
    """A slider and a number. An optional one has a box that leaves the choice to the program."""

    def __init__(self, title: str, bounds: tuple[float, float], whole: bool, unit: str, optional: bool) -> None:
        super().__init__(title)
        self._low, self._high = bounds
        self._whole = whole
        self._drag: object = None
        decimals = 0 if whole else _decimals(*bounds)
        self.box = number_box(bounds, decimals, lambda value, gesture: self.edited.emit(self._typed(value), gesture))
        self.box.setSingleStep(1 if whole else 0.01 if self._high - self._low <= 3 else 0.05)
        self.box.setAccessibleName(title)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_SLIDER_STEPS)
        self.slider.setPageStep(_SLIDER_STEPS // 20)
        self.slider.sliderPressed.connect(lambda: setattr(self, "_drag", object()))
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderMoved.connect(lambda position: show_number(self.box, self._value_at(position)))
        guard_wheel(self.slider, Qt.FocusPolicy.NoFocus)
        self.automatic = check_box(
            "Auto", lambda on: self.edited.emit(None if on else self._typed(self.box.value()), None)
        )
        self.grid.addLayout(line(self.automatic, self.box), 0, 1)
        self.automatic.setVisible(optional)
        unit_label = label(unit, "unit")
        unit_label.setMinimumWidth(self.box.width() + 26)
        unit_label.setIndent(2)
        self.grid.addLayout(line(self.slider, unit_label, spacing=4), 1, 0, 1, 3)

    def _typed(self, value: float) -> float:
        return round(value) if self._whole else round(value, self.box.decimals())

    @property
    def _power(self) -> int:
        """Wide ranges that start near zero give most of the slider to their small values."""
        wide = self._high >= 50 * self._low > 0 or (self._low >= 0 and self._high > 3)
        return 3 if self._high > 100 else 2 if wide else 1

    def _value_at(self, position: int) -> float:
        return self._typed(self._low + (self._high - self._low) * (position / _SLIDER_STEPS) ** self._power)

    def _slide(self, position: int) -> None:
        self.edited.emit(self._value_at(position), self._drag if self.slider.isSliderDown() else None)

    def show_value(self, value: float | None) -> None:
        self.automatic.setChecked(value is None)
        self.box.setVisible(value is not None)
        self.slider.setEnabled(value is not None)
        number = min(max(1.0, self._low), self._high) if value is None else value
        show_number(self.box, number)
        if not self.slider.isSliderDown():
            share = max(0.0, (number - self._low) / (self._high - self._low))
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(_SLIDER_STEPS * share ** (1 / self._power)))


class _NumberBox(QDoubleSpinBox):
    """All the steps made between two presses of Enter, or in one visit, are one gesture."""

    def __init__(self) -> None:
        super().__init__()
        self.setKeyboardTracking(False)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.gesture = object()
        self.editingFinished.connect(lambda: setattr(self, "gesture", object()))


def number_box(bounds: tuple[float, float], decimals: int, edited: Callable[[float, object], object]) -> QDoubleSpinBox:
    box = _NumberBox()
    box.setDecimals(decimals)
    box.setRange(*bounds)
    box.setFixedWidth(66)
    box.valueChanged.connect(lambda value: edited(value, box.gesture))
    guard_wheel(box)
    return box


def show_number(box: QDoubleSpinBox, value: float) -> None:
    with QSignalBlocker(box):
        box.setValue(value)


def check_box(text: str, clicked: Callable[[bool], object]) -> QCheckBox:
    box = QCheckBox(text)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.clicked.connect(lambda: clicked(box.isChecked()))
    return box


def make_editor(field: FieldInfo) -> Editor:
    title = field.title or ""
    kind, optional = without_none(field.annotation)
    arguments = get_args(kind)
    if kind is bool and not optional:
        return SwitchEditor(title)
    if kind is str:
        return TextEditor(title, optional)
    if kind in (int, float) and (bounds := bounds_of(field)):
        return NumberEditor(title, bounds, kind is int, unit_of(field), optional)
    if get_origin(kind) is Literal:
        return ChoiceEditor(title, (None, *arguments) if optional else arguments)
    if get_origin(kind) is tuple and get_origin(arguments[0]) is Literal and not optional:
        return SubsetEditor(title, get_args(arguments[0]))
    return TextEditor(title, optional, as_json=True)


def _decimals(low: float, high: float) -> int:
    """Enough to show the lower bound, and three for a narrow range."""
    return max(2, -math.floor(math.log10(low)) if low > 0 else 0, 3 * (high - low <= 2))


def _spoken(choice: Any) -> str:
    return "Body" if choice == "canonical" else str(choice).replace("-", " ").capitalize()
