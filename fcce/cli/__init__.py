"""The command line. A command's module is light to import; what is heavy is imported lazily."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from io import StringIO
from keyword import iskeyword
from typing import NoReturn

import click

from estelle.support.diagnostics import InputError, OptionError, SourceError
from estelle.support.stops import Cause, Stop, Stopped, stop_of
from fcce.cli.terminal import Exit, complain, prepare_streams, say_stopped, session
from fcce.wording import flag_of

COMMANDS = [
    "check",
    "explore",
    "verify",
    "conforms",
    "tree",
    "draw",
    "criteria",
    "requirements",
    "gen",
    "simulate",
    "score",
    "mutate",
    "compare",
    "regress",
    "run",
    "import",
    "report",
    "examples",
    "lsp",
]
"""Each is the `command` of the module of that name, and `--help` lists them in this order."""


_KILLED_BY_SIGPIPE = 141
_LISTINGS = {
    "criteria": "`fcce criteria` lists them",
    "exclude": "`fcce requirements` lists them",
    "strategy": "`fcce mutate --operators` lists them",
}


class _ClosedPipe(Exception):
    """Hides a BrokenPipeError from Click, which would exit with 1, the code of a finding."""


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            code = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            raise _ClosedPipe from None
        except KeyboardInterrupt as error:  # Click would drop the reason.
            raise Stopped(*stop_of(error)) from None
        return code

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        return import_module(f"fcce.cli.{module}").command if cmd_name in COMMANDS else None


@click.group(
    "fcce", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="fcce")
def commands() -> None:
    """Analyse Estelle specifications, and generate, score and run tests for them.

    Start with: fcce gen SPEC --criterion all-transitions
    """


def execute(arguments: Sequence[str] | None = None, *, owns_process: bool = False) -> int:
    """Run a command, and give its exit code."""
    try:
        with session(owns_process=owns_process):
            return int(commands.main(arguments, "fcce", standalone_mode=False) or Exit.FINE)
    except click.ClickException as error:
        error.show(usage := StringIO())
        complain(usage.getvalue().rstrip())
        return Exit.BAD_INPUT
    except OptionError as error:
        hint = error.hint or _LISTINGS.get(error.option, "")
        complain(f"error: {flag_of(error.option)}: {error.problem}{hint and f'; {hint}'}")
        return Exit.BAD_INPUT
    except InputError as error:
        complain(str(error) if isinstance(error, SourceError) else f"error: {error}")
        return Exit.BAD_INPUT
    except (Stopped, click.Abort, KeyboardInterrupt) as error:
        return say_stopped(stop_of(error))
    except MemoryError:
        return say_stopped(Stop(Cause.OTHER, "out of memory"))
    except _ClosedPipe:
        # What is still buffered would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _KILLED_BY_SIGPIPE
    except OSError as error:
        complain(f"error: {error.filename or 'cannot write the result'}: {error.strerror}")
        return Exit.BAD_INPUT
    except Exception as error:
        if os.environ.get("FCCE_TRACEBACK"):
            raise
        complain(f"a fault in fcce: {type(error).__name__}: {error}\nSet FCCE_TRACEBACK=1 to see where.")
        return Exit.FAULT


def main() -> NoReturn:
    # Most objects live to the end, so collecting among them only costs time.
    gc.set_threshold(200_000, 20, 20)
    # NumPy would start threads for linear algebra, which nothing here uses.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    prepare_streams()
    code = execute(owns_process=True)
    gc.freeze()
    sys.exit(code)
