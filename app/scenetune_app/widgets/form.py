"""A form generated from the scene model: titles, help, ranges and units all come from its fields."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QToolButton, QVBoxLayout, QWidget

from scenetune.scene import Scene
from scenetune.scene.fields import Settings
from scenetune_app.state.bench import Bench
from scenetune_app.widgets.basics import column, icon_button, rule, tip
from scenetune_app.widgets.editors import Editor, NumberEditor, SwitchEditor, make_editor

_SLOW_BLOCK = "scan."  # its settings scan the clip again, so its sliders act on release


@dataclass
class _Row:
    editor: Editor
    reset: QToolButton
    default: Any
    body: QWidget | None = None  # what a block's switch turns on
    shown: Any = ...


class Form(QWidget):
    """Edits the fields `names` of `model`, leaving out the dotted paths in `skip`.

    `prefix` says where that model lies in the scene, as "zones.2." does; None means that there is none to edit.
    Its rows appear over the next moments, since making them all at once would hold up the window.
    """

    editor_made = Signal(str, Editor)

    def __init__(
        self,
        bench: Bench,
        names: Collection[str],
        skip: Collection[str] = (),
        model: type[Settings] = Scene,
        prefix: str | None = "",
    ) -> None:
        super().__init__()
        self._document, self._skip, self._prefix = bench.document, skip, prefix
        self._rows: dict[str, _Row] = {}
        self._block_resets: dict[str, _Row] = {}
        self._widgets: dict[str, QWidget] = {}
        self._hidden: Collection[str] = ()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        bench.chores.add(self._add_fields(layout, {name: model.model_fields[name] for name in names}))
        bench.document.scene_changed.connect(self.refresh)

    @property
    def editors(self) -> dict[str, Editor]:
        return {path: entry.editor for path, entry in self._rows.items()}

    def reset_button(self, path: str) -> QToolButton:
        return (self._rows | self._block_resets)[path].reset

    def hide_only(self, paths: Collection[str]) -> None:
        """Hide the settings and blocks that do not apply just now, and show the rest."""
        if paths != self._hidden:
            self._hidden = paths
            for path, widget in self._widgets.items():
                widget.setHidden(path in paths)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def point_at(self, prefix: str | None) -> None:
        self._prefix = prefix
        self.refresh()

    def refresh(self) -> None:
        if self._prefix is None or not self.isVisible():
            return
        try:
            holder = self._document.scene.get(self._prefix[:-1]) if self._prefix else self._document.scene
        except IndexError:  # an undo took it away, and its panel is about to point elsewhere
            return
        if holder is None:  # an optional block that is not set
            return
        for path, entry in self._rows.items():
            if (value := holder.get(path)) != entry.shown:
                entry.shown = value
                entry.editor.show_value(value)
                if entry.body is None:
                    entry.reset.setVisible(value != entry.default)
                else:
                    entry.body.setEnabled(value)
        for path, entry in self._block_resets.items():
            if (value := holder.get(path)) is not entry.shown:
                entry.shown = value
                entry.reset.setVisible(value != entry.default)

    def _add_fields(
        self, layout: QLayout, fields: dict[str, FieldInfo], defaults: Settings | None = None
    ) -> Iterator[None]:
        for path, field in fields.items():
            default = defaults.get(path.rpartition(".")[2]) if defaults else field.get_default()
            if isinstance(default, Settings):
                body = QVBoxLayout()
                self._place(layout, path, self._block(path, field, default, body))
                inner = {f"{path}.{name}": each for name, each in type(default).model_fields.items()}
                left_out = (f"{path}.enabled", *self._skip)
                yield from self._add_fields(body, {key: inner[key] for key in inner if key not in left_out}, default)
            else:
                self._place(layout, path, self._editor(path, field, default))
                yield

    def _place(self, layout: QLayout, path: str, widget: QWidget) -> None:
        self._widgets[path] = widget
        layout.addWidget(widget)
        if path in self._hidden:
            widget.hide()
        self.refresh()

    def _editor(self, path: str, field: FieldInfo, default: Any) -> Editor:
        editor = make_editor(field)
        if isinstance(editor, NumberEditor):
            editor.slider.setTracking(not path.startswith(_SLOW_BLOCK))
        editor.edited.connect(partial(self._send, path, f"Change {(field.title or path).lower()}"))
        self._rows[path] = self._with_reset(editor, path, field, default)
        self.editor_made.emit(path, editor)
        return editor

    def _block(self, path: str, field: FieldInfo, default: Settings, rows: QLayout) -> QWidget:
        title, switch = field.title or path, type(default).model_fields.get("enabled")
        body, is_inner = QWidget(), "." in path
        body.setLayout(rows)
        rows.setContentsMargins(10 * is_inner, 0, 0, 0)
        rows.setSpacing(4)
        header = SwitchEditor(title) if switch else Editor(title)
        header.title.setProperty("role", "note" if is_inner and not switch else "heading")
        self._block_resets[path] = entry = self._with_reset(header, path, field, default)
        if switch:
            header.setToolTip(tip(f"{field.description} {switch.description}"))
            header.edited.connect(partial(self._send, f"{path}.enabled", f"Switch {title.lower()}"))
            self._rows[f"{path}.enabled"] = _Row(header, entry.reset, None, body)
        return column(header, body, spacing=0) if is_inner else column(rule(), header, body, spacing=4)

    def _with_reset(self, editor: Editor, path: str, field: FieldInfo, default: Any) -> _Row:
        text = f"Reset {(field.title or path).lower()}"
        reset = icon_button("restore", text, lambda: self._send(path, text, default, None))
        reset.setFixedSize(22, 22)
        editor.grid.addWidget(reset, 0, 2)
        editor.setToolTip(tip(field.description or ""))
        return _Row(editor, reset, default)

    def _send(self, path: str, text: str, value: Any, gesture: object) -> None:
        if self._prefix is not None and not self._document.edit({self._prefix + path: value}, text, gesture):
            self._rows[path].editor.show_value(self._rows[path].shown)
