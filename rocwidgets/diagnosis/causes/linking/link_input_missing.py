from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, Root, github
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.lookup import look_up

_LLDS_SYMBOL = r"(?P<symbol>.{1,300}?)(?: >>>| \S*lld\S*: | clang\S*: |$)"
_ON_THE_GPU = rf"lld: error: undefined (?:hidden|protected) symbol: (?!__hip_){_LLDS_SYMBOL}"
_UNDEFINED = (
    r"undefined reference to (?:symbol )?[`'‘](?P<symbol>[^'’]{1,300})",
    rf"undefined (?:hidden )?symbol: (?:__declspec\(dllimport\) )?{_LLDS_SYMBOL}",
    r"unresolved external symbol (?:__imp_)?(?P<symbol>\w{1,300})",
)
_SEPARATE_COMPILATION = Advice(
    "Compile and link with `-fgpu-rdc`, or define the function in a header that each file includes."
)
_AS_CXX = Advice("Link with the C++ driver, `clang++` or `hipcc`, instead of `clang` or `gcc`.")


def recognise(incident: Incident, root: Root) -> Match | None:
    if root.symptom != "link-error":
        return None
    if found := root.message.search(_ON_THE_GPU):
        detail = f"GPU code calls `{found.match['symbol']}`, which is defined in another file or not at all."
        return Match(
            root.event, detail, found.lines, found.facts, fixes=[_SEPARATE_COMPILATION], variant=_DEVICE_CODE
        )
    found = root.message.search(_UNDEFINED)
    if not found or not (row := look_up("link-symbols", found.match["symbol"])):
        return None
    flag = row["flag"]
    if incident.context.os == "windows" and flag.startswith("-l"):
        flag = f"{flag.removeprefix('-l')}.lib"
    fix = (
        _AS_CXX
        if flag == "-lstdc++"
        else Advice(f"Add `{flag}` to the link command, after the object files.")
    )
    detail = f"Nothing in the link defines `{found.match['symbol']}`."
    return Match(root.event, detail, found.lines, found.facts, fixes=[fix])


CAUSE = Cause(
    "link-input-missing",
    "error",
    "A library is missing from the link command",
    "The headers were found, so the code compiled.",
    stage="build",
    recognise=recognise,
    special_fixes=[_SEPARATE_COMPILATION, _AS_CXX],
    fixes=[Advice("If that is on the command already, check that it and the headers come from one release.")],
    yields_to=["link-dependency-unresolved", "build-mixes-rocm-installs", "host-toolchain-incompatible"],
    mistaken_for="A symbol of the project's own points to a stale or incomplete build instead.",
    sources=github("ROCm/TheRock/issues/2284"),
)
_DEVICE_CODE = CAUSE._replace(
    title="The GPU link lacks a device function",
    about="HIP links each file's GPU code by itself, unless told otherwise.",
    fixes=(),
)
