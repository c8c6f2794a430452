"""The widget under both calculators. Every value travels as text, since JavaScript would round 2^64."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import anywidget
import traitlets

from rocwidgets.common.errors import InputError
from rocwidgets.render.document import Document, printable
from rocwidgets.render.html import style_sheet, to_html
from rocwidgets.widgets.calculator.fields import Choices, Section
from rocwidgets.widgets.faces import StaticFaces

if TYPE_CHECKING:
    from rocwidgets.render.figures import Picture

_HERE = Path(__file__).parent


class Upload(NamedTuple):
    name: str
    size: int
    content: bytes
    """Empty if the file was too large to send."""


class Setting:
    """An attribute that reads the last good value, and recalculates when it is assigned."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, calculator: "Calculator | None", owner: type) -> Any:
        return self if calculator is None else calculator._settings()[self._name]

    def __set__(self, calculator: "Calculator", value: object) -> None:
        calculator.update(**{self._name: value})


class Calculator(StaticFaces, anywidget.AnyWidget):
    """A subclass lays out `_sections` and fills in the methods that raise NotImplementedError."""

    _esm = (_HERE / "form.js").read_text(encoding="utf-8")
    _css = style_sheet() + (_HERE / "form.css").read_text(encoding="utf-8")

    _form = traitlets.List(traitlets.Dict()).tag(sync=True)
    _screen = traitlets.Dict().tag(sync=True)
    """One trait, so that a view gets the texts, the error and the panels of an answer together."""
    _plots = traitlets.Dict().tag(sync=True)

    _sections: ClassVar[Sequence[Section]]
    _rivals: ClassVar[Sequence[tuple[set[str], set[str]]]]
    """Pairs of groups of fields that say the same thing in two ways. The one edited last counts."""

    def __init__(self, **settings: Any) -> None:
        self._unaccepted: dict[str, Any] = {}
        self._spellings: dict[str, tuple[str, str]] = {}
        self._errors: dict[str, str] = {}
        self._revision = 0
        self._accept(settings)
        super().__init__(_form=list(map(asdict, self._sections)), _screen=self._next_screen())
        self.on_msg(self._on_message)

    def update(self, **settings: Any) -> None:
        """Change several settings at once. A bad value raises InputError and changes nothing."""
        if unknown := settings.keys() - self._settings().keys():
            raise TypeError(f"{type(self).__name__} has no setting {min(unknown)!r}")
        self._accept(settings)
        self._screen = self._next_screen()

    def _settings(self) -> dict[str, Any]:
        """The state as plain Python values."""
        raise NotImplementedError

    def _calculate(self, changes: Mapping[str, Any]) -> None:
        """Take on the changes and their result, or raise InputError and keep the state as it was."""
        raise NotImplementedError

    def _texts(self) -> dict[str, str]:
        """What each field would hold if nobody had typed in it."""
        raise NotImplementedError

    def _choices(self) -> dict[str, Choices]:
        raise NotImplementedError

    def _panels(self) -> dict[str, Document]:
        raise NotImplementedError

    def _pictures(self) -> list["Picture"]:
        raise NotImplementedError

    def _accept(self, changes: Mapping[str, Any]) -> None:
        self._calculate(changes)
        self._unaccepted, self._errors = {}, {}
        self._revision += 1
        # `2**32` stays as it was typed for as long as the field keeps that value.
        texts, fields = self._texts(), [field for section in self._sections for field in section.fields]
        for field in fields:
            if field.kind in ("text", "lines") and isinstance(changes.get(field.name), str):
                self._spellings[field.name] = texts[field.name], changes[field.name]
        overruled = {other for name in changes for other in self._rivals_of(name)} - changes.keys()
        self._spellings = {
            name: pair
            for name, pair in self._spellings.items()
            if pair[0] == texts[name] and name not in overruled
        }

    def _rivals_of(self, name: str) -> set[str]:
        return {
            other
            for pair in self._rivals
            for own, others in (pair, pair[::-1])
            if name in own
            for other in others
        }

    def _edit(self, name: str, value: object) -> None:
        """A refused edit is tried again with the next, which may be what it needed."""
        edits = {
            field: typed
            for field, typed in self._unaccepted.items()
            if field not in self._rivals_of(name)
            and not isinstance(typed, Upload)  # a bad file has no text to mend
        }
        edits[name] = value
        try:
            self._accept(edits)
        except InputError as error:
            at_fault = error.field if error.field in self._texts() else name
            self._unaccepted, self._errors = edits, {at_fault: printable(str(error))}

    def _next_screen(self, answered: str = "") -> dict[str, Any]:
        spelt = {name: typed for name, (_, typed) in self._spellings.items()}
        unaccepted = {name: typed for name, typed in self._unaccepted.items() if isinstance(typed, str)}
        return {
            "texts": self._texts() | spelt | unaccepted,
            "choices": self._choices(),
            "errors": self._errors,
            "panels": {name: to_html(panel, styled=False) for name, panel in self._panels().items()},
            "revision": self._revision,
            "answered": answered,
        }

    def _draw(self) -> None:
        if self._plots.get("revision") == self._revision:
            return
        pictures = [
            {
                "png": base64.b64encode(picture.png).decode(),
                "width": picture.width,
                "caption": picture.caption,
            }
            for picture in self._pictures()
        ]
        self._plots = {"revision": self._revision, "pictures": pictures}

    def _on_message(self, _: object, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        """A view asks for plots apart, once it has no edit waiting, so that the answer comes first."""
        if message["kind"] == "draw":
            self._draw()
            return
        try:
            text = message["text"]
            self._edit(
                message["field"],
                Upload(text, message["size"], b"".join(buffers)) if "size" in message else text,
            )
        finally:
            self._screen = self._next_screen(message["id"])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        self._draw()  # now, since the kernel may be busy with later cells when the view asks
        return super()._repr_mimebundle_(**options)
