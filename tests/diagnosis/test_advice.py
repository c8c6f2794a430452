"""Every fix of the catalogue: it shows only where it applies, and its command is sound."""

import re
import subprocess

import pytest

import rocwidgets as rw
from rocwidgets.diagnosis.advice import MOST_FIXES
from rocwidgets.diagnosis.catalogue import built_in, families
from rocwidgets.diagnosis.explain import in_general
from rocwidgets.diagnosis.machine.context import read_context
from rocwidgets.diagnosis.machine.releases import ExactRelease
from rocwidgets.diagnosis.rules.files import parse_rule
from rocwidgets.hip.releases import Release
from tests.support.needs import ROOT, one_in
from tests.support.samples import FIRING

CAUSES = built_in().causes
BLANK = read_context(lambda kind: [], {}, set())
LINUX, WINDOWS, WSL = "Ubuntu 24.04 /usr/lib/x", "C:\\Users\\a\\run.py", "WSL environment detected."
APPLICATIONS = {
    "ollama": "ollama serve",
    "llama.cpp": "ggml_cuda_init: found 1 ROCm devices",
    "comfyui": "got prompt",
    "vllm": "vLLM API server version 0.11.0",
    "kokkos": "Kokkos::initialize",
    None: "",
}
# Words that make sense only to the users of these applications.
ONLY_FOR = {
    r"OLLAMA_|ollama's server": {"ollama"},
    r"`-ngl|`-fa off|`-ctk": {"llama.cpp", None},
    r"--reserve-vram|--fp32-vae|--lowvram": {"comfyui"},
    r"--max-model-len|--enforce-eager|--tensor-parallel": {"vllm", None},
    r"PYTORCH_ROCM_ARCH|torch\.backends": {"vllm", "comfyui", "pytorch", None},
}


def findings_beside(*extra, samples=FIRING):
    """Each cause's samples, as a log that also holds these lines would give them."""
    for sample in samples:
        diagnosis = rw.diagnose(text="\n".join([*extra, sample.text]))
        yield from ((finding, diagnosis.context) for finding in diagnosis.findings)


@pytest.fixture(scope="module")
def every_fix():
    general = [fix for cause in CAUSES.values() for fix in in_general(cause).fixes]
    return [*general, *(fix for finding, _ in findings_beside(LINUX) for fix in finding.fixes)]


def test_every_bash_command_parses(every_fix):
    probes = [probe.bash for cause in CAUSES.values() for probe in cause.collect]
    commands = sorted(set(filter(None, [*probes, *(fix.command for fix in every_fix)])))
    commands = [command for command in commands if not re.match(r"\$env:|[A-Z][a-z]+-[A-Z]", command)]
    assert len(commands) > 100
    assert [
        each for each in commands if subprocess.run(["bash", "-n", "-c", each], check=False).returncode
    ] == []


def test_a_fix_that_worked_for_others_links_to_where(every_fix):
    worked = [fix for fix in every_fix if fix.confirmed]
    assert len(worked) > 100
    assert [fix.text for fix in worked if not (fix.source or "").startswith("https://")] == []


def test_a_command_that_changes_the_machine_says_so(every_fix):
    changes = (
        r"\brm |\bmv |uninstall|\bremove\b|\bpurge\b|usermod|\btee\b|pip install|(?:apt|dnf|zypper) install"
    )
    changing = [fix for fix in every_fix if re.search(changes, fix.command or "")]
    assert len(changing) > 30
    assert [fix.command for fix in changing if not fix.effect] == []


def test_no_placeholder_is_left_unfilled(every_fix):
    assert [fix for fix in every_fix if "{{" in f"{fix.text} {fix.command}"] == []


@pytest.mark.parametrize("application", APPLICATIONS)
def test_advice_is_for_the_logs_own_application(application):
    misfits = []
    samples = one_in(4, FIRING, seed=str(application))
    for finding, context in findings_beside(APPLICATIONS[application], samples=samples):
        assert len(finding.fixes) <= MOST_FIXES
        for fix in finding.fixes:
            misfits += [
                (finding.cause, context["application"], fix.text)
                for words, users in ONLY_FOR.items()
                if re.search(words, f"{fix.text} {fix.command}") and context["application"] not in users
            ]
    assert misfits == []


def test_a_program_with_no_model_is_not_told_to_shrink_one():
    failure = 'Kokkos ERROR: HIP memory space failed to allocate 2 GiB (label="grid").'
    (finding,) = rw.diagnose(text=failure).findings
    assert finding.fixes
    assert not re.search(r"model|quantis|batch", " ".join(fix.text for fix in finding.fixes))


def test_windows_is_given_no_linux_command_and_no_override():
    # Their own lines come from Linux, whatever else a report mentions.
    of_linux = {
        "kfd-open-refused",
        *(cause.id for name in ("packages", "kernel") for cause in families()[name]),
    }
    linux = r"\b(?:sudo|export|apt|dnf|dmesg|modprobe|systemctl|grep)\b|HSA_OVERRIDE_GFX_VERSION ?= ?'"
    misfits = [
        (finding.cause, command)
        for finding, context in findings_beside(WINDOWS)
        for command in [*(fix.command or "" for fix in finding.fixes), *finding.collect]
        if context["os"] == "windows" and finding.cause not in of_linux and re.search(linux, command)
    ]
    assert misfits == []


def test_wsl_is_never_told_to_load_a_module_or_join_a_group():
    wrong = r"modprobe|usermod|dkms"
    misfits = [
        (finding.cause, fix.command)
        for finding, _ in findings_beside(WSL)
        for fix in finding.fixes
        if finding.stage != "install" and re.search(wrong, fix.command or "")
    ]
    assert misfits == []


@pytest.mark.parametrize("cause", CAUSES.values(), ids=CAUSES)
def test_a_fix_shows_only_where_its_conditions_hold(cause):
    for advice in (*cause.fixes, *cause.special_fixes):
        when = advice.when
        fitting = BLANK._replace(
            application=next((name for name in when.applications if name != "unknown"), None),
            arch=next((name for name in when.gpus if name != "unknown"), None),
            os=next(iter(when.systems), None),
            marks=frozenset(when.marks),
        )
        misfits = [
            when.applications and fitting._replace(application="another"),
            when.gpus and fitting._replace(arch="gfx000"),
            when.systems and fitting._replace(os="another"),
            when.marks and fitting._replace(marks=frozenset()),
            when.without and fitting._replace(marks=fitting.marks | set(when.without)),
            when.from_release and fitting._replace(release=ExactRelease(Release(1, 0))),
            when.before_release and fitting._replace(release=ExactRelease(when.before_release)),
        ]
        plain = advice._replace(text="Do it.", matching={})
        assert plain.applies(fitting, {}), advice.text
        assert not any(plain.applies(context, {}) for context in misfits if context), advice.text


def test_every_cause_says_what_it_can_be_mistaken_for():
    assert [cause.id for cause in CAUSES.values() if not cause.mistaken_for] == ["undetermined"]


def test_every_built_in_rule_passes_the_checks_of_a_sites_rule():
    """Their patterns are not compiled when they are loaded."""
    rules = [
        path
        for path in (ROOT / "rocwidgets/diagnosis/causes").glob("*/*.toml")
        if "[[signs]]" in path.read_text()
    ]
    assert len(rules) > 50
    for path in rules:
        assert parse_rule(path.read_text("utf-8"), path.name, is_sites=True).id == path.stem.replace("_", "-")


NO_CODE = "Device 0: AMD Radeon RX 6700 XT, gfx1031\nROCm error: invalid device function"


@pytest.mark.parametrize(
    ("above", "is_advised"),
    [
        ("", True),
        ("export HSA_OVERRIDE_GFX_VERSION=10.3.0", False),
        ("export HSA_OVERRIDE_GFX_VERSION=11.0.0", True),
        ("Hint: HSA_OVERRIDE_GFX_VERSION=10.3.0 may help", True),
        ("export HSA_OVERRIDE_GFX_VERSION=10.3.0\nollama run tiny", True),
    ],
)
def test_nobody_is_told_to_set_what_they_have_set(above, is_advised):
    fixes = rw.diagnose(text=f"{above}\n{NO_CODE}").findings[0].fixes
    assert any("pose as gfx1030" in fix.text for fix in fixes) == is_advised


def test_ollama_on_windows_is_told_which_variable_to_set():
    fixes = rw.diagnose(text=f"C:\\Users\\u> ollama run tiny\n{NO_CODE}").findings[0].fixes
    assert "set `OLLAMA_VULKAN=1`" in fixes[0].text


@pytest.mark.parametrize(
    ("command", "is_advised"), [("rocprofv3 -- python a.py", True), ("python a.py", False)]
)
def test_the_profiler_is_suspected_only_where_it_ran(command, is_advised):
    text = f'$ {command}\n  File "/env/site-packages/torch/a.py", line 1\nRuntimeError: No HIP GPUs are available'
    fixes = rw.diagnose(text=text).findings[0].fixes
    assert any("profiler" in fix.text for fix in fixes) == is_advised


def test_a_failed_command_only_repeats_the_error_above_it():
    raised = "subprocess.CalledProcessError: Command '['./a']' returned non-zero exit status 1."
    (finding,) = rw.diagnose(text=f"{NO_CODE}\nTraceback (most recent call last):\n{raised}").findings
    assert [item.text for item in finding.consequences] == [raised]
