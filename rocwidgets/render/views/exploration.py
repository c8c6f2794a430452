"""The launch explorer's whole answer."""

from rocwidgets.hip.exploration import Exploration
from rocwidgets.render.document import Document, Heading, Paragraph
from rocwidgets.render.views import describe

NO_OCCUPANCY = Paragraph(
    "No estimate: it needs a block of 1 to 1,024 work-items, a GPU whose register file is known, "
    "and a kernel built for that GPU.",
    muted=True,
)
NO_PLAN = Paragraph(
    "No plan: it needs at least one element, and few enough for a signed 64-bit index.", muted=True
)


@describe.register
def _exploration(found: Exploration) -> Document:
    return [
        *describe(found.check),
        Heading("Occupancy"),
        *(describe(found.occupancy) if found.occupancy else [NO_OCCUPANCY]),
        Heading("A plan that works"),
        *(describe(found.plan) if found.plan else [NO_PLAN]),
    ]
