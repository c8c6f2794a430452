"""What to do about a cause, worded for the log's own application, release and operating system."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from rocwidgets.common.shell import Shell, set_variables
from rocwidgets.diagnosis.conditions import ALWAYS, WITH_PYTORCH, Conditions
from rocwidgets.diagnosis.findings import Fix
from rocwidgets.diagnosis.machine.context import Context
from rocwidgets.diagnosis.wording.effects import effect_of
from rocwidgets.diagnosis.wording.placeholders import Facts, fill_command, fill_prose, stand_ins
from rocwidgets.diagnosis.wording.sources import link

MOST_FIXES = 4


class Advice(NamedTuple):
    """One fix that a cause offers. Its text, commands and values may hold `{{fact}}` placeholders."""

    text: str
    worked: str | bool = False
    """The thread in which this fix worked for others. Only a site's rule may just say True."""
    env: Mapping[str, str | None] = MappingProxyType({})
    """Variables to set, or with None to unset."""
    bash: str | None = None
    powershell: str | None = None
    when: Conditions = ALWAYS
    matching: Mapping[str, str] = MappingProxyType({})
    """For each of these facts, a pattern that it must match."""
    fixed_in: str | None = None
    """The ROCm release that has the fix."""

    def applies(self, context: Context, facts: Facts) -> bool:
        matches = all(re.search(pattern, str(facts.get(name, ""))) for name, pattern in self.matching.items())
        if not matches or not self.when.hold_in(context) or fill_prose(self.text, facts) is None:
            return False
        variables = self._variables(facts)
        is_set_already = bool(variables) and variables.items() <= context.exported.items()
        # ollama's server does not see what the user's shell exports.
        return not is_set_already or context.application == "ollama"

    def for_log(self, context: Context, facts: Facts) -> Fix:
        shell: Shell = "powershell" if context.os == "windows" else "bash"
        sentences = [fill_prose(self.text, facts), self._against_release(context)]
        command = self._command(shell, facts)
        if self.env and command and context.application == "ollama":
            how, command = _for_ollamas_server(self._variables(facts), shell)
            sentences.append(how)
        return self._as_fix(" ".join(filter(None, sentences)), command)

    def in_general(self) -> Fix:
        """The fix as `explain` shows it, with names in capitals in place of a log's facts."""
        names = stand_ins(self.text, self.bash or "", *filter(None, self.env.values()))
        sentences = [fill_prose(self.text, names), self.when.described()]
        return self._as_fix(" ".join(filter(None, sentences)), self._command("bash", names))

    def _as_fix(self, text: str, command: str | None) -> Fix:
        source = link(self.worked) if isinstance(self.worked, str) else None
        return Fix(text, command, bool(self.worked), source, effect_of(command))

    def _command(self, shell: Shell, facts: Facts) -> str | None:
        if written := self.powershell if shell == "powershell" else self.bash:
            return fill_command(written, facts)
        return set_variables(self._variables(facts), shell) or None

    def _variables(self, facts: Facts) -> dict[str, str | None]:
        """The variables with the log's facts filled in, or none at all if one fact is missing."""
        filled = {name: value and fill_command(value, facts) for name, value in self.env.items()}
        is_whole = all(filled[name] is not None for name, value in self.env.items() if value is not None)
        return filled if is_whole else {}

    def _against_release(self, context: Context) -> str | None:
        if not self.fixed_in or not context.release:
            return None
        has_fix = context.release.is_at_least(self.fixed_in)
        ending = ", which should have that fix already." if has_fix else "."
        return f"This log is from ROCm {context.release}{ending}"


def fixes_for(advice: Iterable[Advice], context: Context, facts: Facts) -> list[Fix]:
    """The first few fixes that apply to this log, in the order given, which is the likeliest first."""
    fixes = (each.for_log(context, facts) for each in advice if each.applies(context, facts))
    return list(dict.fromkeys(fixes))[:MOST_FIXES]


def _for_ollamas_server(variables: Mapping[str, str | None], shell: Shell) -> tuple[str, str | None]:
    """How to set variables for ollama's server, which is a service and never sees the user's shell."""
    settings = [f"{name}={value}" for name, value in variables.items() if value is not None]
    if shell == "powershell":
        steps = [f"set `{each}`" for each in settings]
        steps += [f"remove `{name}`" for name, value in variables.items() if value is None]
        where = "In your account's environment variables"
        return f"{where}, {' and '.join(steps)}. Then quit ollama and start it again.", None
    if not settings:
        return "ollama's server has its own variables: look in its service, or in the container's.", (
            "systemctl cat ollama"
        )
    lines = " and ".join(f'`Environment="{setting}"`' for setting in settings)
    return (
        f"ollama's server must see it: add {lines} under `[Service]`, or pass `-e` to Docker.",
        "sudo systemctl edit ollama && sudo systemctl restart ollama",
    )


BYPASS_MIOPEN = Advice(
    "In PyTorch, bypass MIOpen with `torch.backends.cudnn.enabled = False`, at some cost in speed.",
    when=WITH_PYTORCH,
)
FAST_FIND = Advice(
    "Let MIOpen choose without timing each solver.", "ROCm/MIOpen#3957", env={"MIOPEN_FIND_MODE": "FAST"}
)
# ROCm/ROCm#6178 reports it of 7.2.
WITHOUT_A_POOL = Advice(
    "Try `hipMalloc` in place of `{{pool_call}}`. In ROCm 6.3 and 7.2, HIP's memory pools have refused "
    "requests that `hipMalloc` served.",
    "ROCm/hip#3775",
)
NO_GEMM = Advice("Turn the GEMM solvers off, so that another runs.", env={"MIOPEN_DEBUG_CONV_GEMM": "0"})


def fresh_folder(text: str, *variables: str) -> Advice:
    """Points each variable at a new, empty folder, which leaves the old files as they are."""
    return Advice(
        text,
        bash="export " + " ".join(f'{name}="$(mktemp -d)"' for name in variables),
        powershell="; ".join(
            f'$env:{name} = (New-Item -Type Directory "$env:TEMP\\$(New-Guid)").FullName'
            for name in variables
        ),
    )
