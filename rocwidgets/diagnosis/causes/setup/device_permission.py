from collections.abc import Iterator

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.conditions import ON_LINUX, only_for
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.logs.scanning.events import EventKind

DENIED = EventKind(
    "denied",
    ["/dev/kfd", "/dev/dri/renderD", "permission problems block access"],
    # A shell says the same of any device that somebody tries to execute.
    pattern=r"(?<!sh: )/dev/(?:kfd|dri/renderD\d{1,4})\W{0,3}(?:read-write: )?(?:[Pp]ermission denied"
    r"|[Oo]peration not permitted)|Permission denied: '/dev/(?:kfd|dri/renderD)"
    r"|permission problems block access",
)
NOT_IN_GROUP = EventKind(
    "not-in-group", ["is not member of "], pattern=r"is not member of \W?(?P<group>render|video|root)\b"
)
OTHER_ERRNO = EventKind(
    "other-errno",
    ["/dev/kfd read-write: "],
    pattern=r"/dev/kfd read-write: (?:No such|Cannot allocate|Invalid|Bad|Resource)",
)


def detect(incident: Incident) -> Iterator[Match]:
    groups = incident.events(NOT_IN_GROUP)
    facts = groups[0].facts if groups else {}
    for event in incident.events(DENIED):
        # No fault of the driver makes the kernel deny access.
        yield Match(event, facts=facts, confidence="certain", variant=CAUSE._replace(follows=()))
    # rocminfo warns about the group whenever it fails, and on some systems even when it works.
    if not incident.events(OTHER_ERRNO) and not incident.context.gpus:
        yield from (Match(event, facts=facts) for event in groups)


CAUSE = Cause(
    "device-permission",
    "error",
    "This user may not open the GPU",
    "Compute needs read and write access to `/dev/kfd` and `/dev/dri`. `rocm-smi` works without it, so it "
    "proves nothing.",
    stage="start",
    detect=detect,
    reads=[DENIED, NOT_IN_GROUP, OTHER_ERRNO],
    fixes=[
        Advice(
            "`/dev/kfd` belongs to the group root, so no udev rule has set its owner. Do not join that "
            "group: add a rule that gives it to `render`, and then join `render`.",
            "ROCm/ROCT-Thunk-Interface#36",
            bash="""echo 'KERNEL=="kfd", GROUP="render", MODE="0660"' """
            "| sudo tee /etc/udev/rules.d/70-kfd.rules"
            " && sudo udevadm control --reload && sudo udevadm trigger",
            matching={"group": "^root$"},
        ),
        Advice(
            "Add the account of ollama's service to the groups `render` and `video`.",
            bash="sudo usermod -aG render,video ollama && sudo systemctl restart ollama",
            when=only_for("ollama"),
        ),
        Advice(
            "Join the groups `render` and `video`, then log in again.",
            "amd-prerequisites",
            bash='sudo usermod -aG render,video "$USER"',
            when=ON_LINUX,
        ),
        Advice(
            "In a container, pass `--device /dev/kfd --device /dev/dri`, and `--group-add` with the number "
            "of the group that owns `/dev/kfd` on the host."
        ),
    ],
    collect=[collect.ACCESS, collect.HOST_CHECK],
    explains=["no-device", "resources"],
    reach="machine",
    echoes=r"group membership",
    follows=["no-gpu-in-kernel", "wsl-gpu-not-visible"],
    reported_as=["hipErrorNoDevice", "HSA_STATUS_ERROR_OUT_OF_RESOURCES"],
    candidate_for=["no-device"],
    occurs=ON_LINUX,
    may_be=lambda incident, _: not incident.events(OTHER_ERRNO),
    sources=github("ROCm/ROCm/issues/2838"),
    mistaken_for="rocminfo prints its line about groups after any error on `/dev/kfd`. Only `Permission "
    "denied` is this.",
)
