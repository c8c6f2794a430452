import contextlib
import os
import sys
from pathlib import Path

import click

from rocwidgets.cli.output import json_option, print_result
from rocwidgets.common.errors import InputError
from rocwidgets.render.document import printable


@click.command(
    "capture",
    short_help="Run a command with the right logging, save the evidence, and diagnose it.",
    context_settings={"allow_interspersed_args": False},
)
@click.option("-o", "--output", "folder", required=True, metavar="DIR", help="The folder to save in.")
@click.option("--trace", is_flag=True, help="Log every HIP call and run kernels one at a time. Slow.")
@json_option
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
def command(folder: str, trace: bool, as_json: bool, words: tuple[str, ...]) -> int:
    """Run COMMAND with the logging that a diagnosis needs, and save its output in DIR.

    rocminfo, amdgpu's kernel messages, package versions and ROCm's variables are saved beside it.
    Ends with the diagnosis, and with COMMAND's own exit status.
    """
    from rocwidgets.diagnosis.engine import diagnose
    from rocwidgets.host.capture import capture

    # With --json, standard output holds the JSON alone.
    screen = sys.stderr if as_json else sys.stdout
    result = capture(words, Path(folder), screen.buffer, trace=trace)
    try:
        click.echo("\n" + "\n".join(f"rocwidgets: {printable(line)}" for line in result.summary()), err=True)
        diagnosis = diagnose(*result.files.texts())
        # A job of many ranks need not say that nothing is wrong once for each.
        if as_json or diagnosis.findings or not result.rank.number:
            print_result(diagnosis, as_json)
    except InputError as error:
        click.echo(f"rocwidgets: no diagnosis: {printable(str(error))}", err=True)
    except OSError:
        # Nobody is reading. Python's last flush must not replace the command's status with its own.
        with contextlib.suppress(OSError):
            for stream in (sys.stdout, sys.stderr):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return result.exit_status
