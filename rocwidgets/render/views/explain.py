"""What a cause id, an error name or a status code means."""

from rocwidgets.diagnosis.explain import Explanation
from rocwidgets.hip.status import Status
from rocwidgets.render import document as doc
from rocwidgets.render.views import describe
from rocwidgets.render.views.diagnosis import finding_card


@describe.register
def _explanation(explanation: Explanation) -> doc.Document:
    if not explanation.statuses:
        return list(map(finding_card, explanation.causes))
    blocks: list[doc.Block] = [status_table(explanation.statuses)]
    if explanation.causes:
        blocks.append(doc.Heading("Causes that show up as this"))
        blocks.append(
            doc.Table(["Cause", "Meaning"], [[cause.cause, cause.title] for cause in explanation.causes])
        )
    return blocks


def status_table(statuses: list[Status]) -> doc.Table:
    rows = [
        [
            status.library,
            f"{status.code} ({status.code:#x})" if status.code > 9 else str(status.code),
            status.name,
            status.message + (" (not a failure)" if not status.is_failure else ""),
        ]
        for status in statuses
    ]
    return doc.Table(["Library", "Code", "Name", "Its text"], rows)
