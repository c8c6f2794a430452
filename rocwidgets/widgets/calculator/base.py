"""The widget under both calculators. Every value travels as text, since JavaScript would round 2^64."""

import base64
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import traitlets

from rocwidgets.common.errors import InputError
from rocwidgets.common.files import path_name
from rocwidgets.render.document import Banner, Document, Paragraph, printable
from rocwidgets.render.html import to_html
from rocwidgets.widgets.calculator.fields import Choices, Field, Section, with_label
from rocwidgets.widgets.shared.assets import styles
from rocwidgets.widgets.shared.faces import StaticFaces
from rocwidgets.widgets.shared.live import LiveWidget, Message
from rocwidgets.widgets.shared.paths import locate
from rocwidgets.widgets.shared.saving import saved_copy

if TYPE_CHECKING:
    from rocwidgets.render.figures import Picture

_PATH_SETTINGS = {"code_object"}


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


class Calculator(StaticFaces, LiveWidget):
    """A subclass lays out `_sections` and fills in the methods that raise NotImplementedError.

    A subclass must replace its attributes and change none in place: a shallow copy of them undoes an edit.
    """

    _script = "calculator/form.js"
    _css = styles("calculator/form.css")

    _form = traitlets.List(traitlets.Dict()).tag(sync=True)
    _screen = traitlets.Dict().tag(sync=True)
    """These are one trait, so that a view gets the texts, the error and the panels of an answer together."""
    _plots = traitlets.Dict().tag(sync=True)

    _sections: ClassVar[Sequence[Section]]
    _rivals: ClassVar[Sequence[tuple[set[str], set[str]]]]
    """Pairs of groups of fields that say the same thing in two ways. The one edited last counts."""

    def __init__(self, **settings: Any) -> None:
        self._unaccepted: dict[str, Any] = {}
        """The edits that wait for a marked field to be mended."""
        self._spellings: dict[str, tuple[str, str]] = {}
        """For each field, its value as the form would write it and as the user typed it."""
        self._errors: dict[str, str] = {}
        self._caption = ""
        self._revisions = itertools.count()
        self._typing: tuple[str, dict[str, Any]] | None = None
        """The id of the typing that is going on, and the attributes from before its first key."""
        self._accept(settings)
        super().__init__(_form=list(map(asdict, self._sections)))
        self._show()
        self._at_start = dict(vars(self))

    @property
    def caption(self) -> str:
        """Where the values come from, as given to `start_over`. Any later change empties it."""
        return self._caption

    def update(self, **settings: Any) -> None:
        """Change several settings at once. A bad value raises InputError and changes nothing."""
        if unknown := settings.keys() - self._settings().keys():
            raise TypeError(f"{type(self).__name__} has no setting {min(unknown)!r}")
        self._accept(settings)
        self._typing = None
        self._show()

    def start_over(self, caption: str, **settings: Any) -> None:
        """Go back to the first values, then apply the settings. `caption` says where they are from."""
        present = dict(vars(self))
        self._restore(self._at_start | {"_at_start": self._at_start})
        try:
            self._accept(settings)
        except InputError:
            self._restore(present)
            raise
        self._caption = caption
        self._show()

    def actions(self) -> dict[str, dict[str, str]]:
        """The buttons by the result: each one's label, with the texts that it puts into the fields."""
        return {}

    def on_screen(self) -> Document:
        """The result as the form shows it: under the caption and the errors of any refused fields."""
        labels = self._labels()
        refusals = [
            Banner("warning", labels.get(name, name), f"{error}. The last good result is below.")
            for name, error in self._errors.items()
        ]
        caption = [Paragraph(self._caption, muted=True)] if self._caption else []
        return [*caption, *refusals, *self._document()]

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

    def _fields(self) -> list[Field]:
        return [field for section in self._sections for field in section.fields]

    def _labels(self) -> dict[str, str]:
        return {field.name: field.label for field in self._fields()}

    def _restore(self, attributes: Mapping[str, Any]) -> None:
        self.__dict__ = dict(attributes)

    def _accept(self, changes: Mapping[str, Any]) -> None:
        paths = {
            name: path_name(changes[name] or "", name).strip() for name in _PATH_SETTINGS & changes.keys()
        }
        self._calculate({**changes, **{name: locate(path, name) for name, path in paths.items() if path}})
        self._unaccepted, self._errors, self._caption = {}, {}, ""
        self._revision = next(self._revisions)
        # `2**32` stays as it was typed for as long as the field keeps that value.
        texts = self._texts()
        spellings = self._spellings | {
            field.name: (texts[field.name], changes[field.name])
            for field in self._fields()
            if field.kind in ("text", "lines") and isinstance(changes.get(field.name), str)
        }
        overruled = {other for name in changes for other in self._rivals_of(name)} - changes.keys()
        self._spellings = {
            name: pair for name, pair in spellings.items() if pair[0] == texts[name] and name not in overruled
        }

    def _rivals_of(self, name: str) -> set[str]:
        rivals: set[str] = set()
        for first, second in self._rivals:
            if name in first:
                rivals |= second
            elif name in second:
                rivals |= first
        return rivals

    def _edit(self, typed: Mapping[str, object]) -> None:
        """Apply what was typed along with the edits refused earlier, which the new one may make valid."""
        overruled = {*typed, *(other for name in typed for other in self._rivals_of(name))}
        edits = {
            name: text
            for name, text in self._unaccepted.items()
            if name not in overruled and not isinstance(text, Upload)  # A bad upload cannot be mended.
        } | dict(typed)
        before, untried = dict(vars(self)), dict(edits)
        errors: dict[str, str] = {}
        # Each field at fault is left out in turn, so that all are marked at once.
        while untried and (error := self._try_to_accept(untried)):
            at_fault = error.field if error.field in self._texts() else list(untried)[-1]
            errors.setdefault(at_fault, with_label(printable(str(error)), self._labels()))
            if untried.pop(at_fault, None) is None:
                break
        if errors:
            self._restore(before)
            self._unaccepted, self._errors, self._caption = edits, errors, ""

    def _try_to_accept(self, edits: Mapping[str, object]) -> InputError | None:
        try:
            self._accept(edits)
        except InputError as error:
            return error
        return None

    def _undo_earlier_keys(self, typing: str | None) -> None:
        """Undo the earlier edits with this typing id, so that half-typed text leaves no trace."""
        if self._typing and self._typing[0] == typing:
            self._restore(self._typing[1])
        self._typing = None
        if typing:
            self._typing = typing, dict(vars(self))

    def _show(self) -> None:
        spelt = {name: typed for name, (_, typed) in self._spellings.items()}
        unaccepted = {name: typed for name, typed in self._unaccepted.items() if isinstance(typed, str)}
        with self.hold_sync():
            self._screen = {
                "texts": self._texts() | spelt | unaccepted,
                "choices": self._choices(),
                "errors": self._errors,
                "panels": {name: to_html(panel, styled=False) for name, panel in self._panels().items()},
                "actions": list(self.actions()),
                "caption": printable(self._caption),
                "revision": self._revision,
            }
            self._copy = saved_copy(self._id, self.on_screen())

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

    def _answer(self, message: Message, buffers: Sequence[memoryview]) -> None:
        """Plots are slow, so a view asks for them separately, once all its edits are answered."""
        if message["kind"] == "draw":
            self._draw()
            return
        self._undo_earlier_keys(message.get("typing"))
        if message["kind"] == "action":
            self._edit(self.actions().get(message["label"], {}))
        elif "size" in message:
            self._edit({message["field"]: Upload(message["text"], message["size"], b"".join(buffers))})
        else:
            self._edit({message["field"]: message["text"]})
        self._show()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        self._draw()  # The kernel may be busy with later cells by the time that the view asks.
        return super()._repr_mimebundle_(**options)
