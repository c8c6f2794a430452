"""Gives a live widget the two static faces that agree with it."""

from typing import Any

from rocwidgets.render.document import Document
from rocwidgets.render.faces import Shown


class StaticFaces:
    """Mix in before the widget class. The static faces hold no image, so that nbval can compare them."""

    def _document(self) -> Document:
        raise NotImplementedError

    def static(self) -> Shown:
        """The present state as a display that needs no widget front end."""
        return Shown(self._document())

    def __str__(self) -> str:
        return str(self.static())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        live = super()._repr_mimebundle_(**options)  # type: ignore[misc]
        # anywidget returns the bundle together with its metadata.
        return {**(live[0] if isinstance(live, tuple) else live), **self.static()._repr_mimebundle_()}
