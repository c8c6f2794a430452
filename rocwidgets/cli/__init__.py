"""The command line: arguments in, one library call, text out."""

import contextlib
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

from rocwidgets import __version__
from rocwidgets.cli import commands
from rocwidgets.cli.signals import unwinding_on_signals
from rocwidgets.common.errors import InputError
from rocwidgets.render.document import printable

BAD_INPUT = 2
SIGNALLED = 128
INTERRUPTED = 130
BROKEN_PIPE = 141


class _LazyGroup(click.Group):
    """Imports only the command that runs, so that `diagnose` does not wait for Jupyter."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(path.stem for path in Path(commands.__file__).parent.glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="rocwidgets")
def cli() -> None:
    """Find the real cause of a failure on an AMD GPU from what the run printed. Needs no GPU.

    Exit status: 0 done, 1 an error-level finding, 2 bad usage or unreadable input.
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A legacy console must not crash on a log's characters.
    with unwinding_on_signals() as signals:
        try:
            _run(arguments)
        except (click.Abort, KeyboardInterrupt):
            if signals:
                _fail(f"ended by {signals[0].name}", SIGNALLED + signals[0])
            _fail("interrupted", INTERRUPTED)


def _run(arguments: list[str] | None) -> NoReturn:
    try:
        sys.exit(cli.main(arguments, "rocwidgets", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(BAD_INPUT)
    except click.ClickException as error:
        _fail(error.format_message())
    except BrokenPipeError:
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE)
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str, status: int = BAD_INPUT) -> NoReturn:
    with contextlib.suppress(OSError):  # After SIGHUP there is no terminal to write to.
        click.echo(f"rocwidgets: {printable(' '.join(message.splitlines()))}", err=True)
    sys.exit(status)
