"""The set of commands, and how each kind of failure ends."""

import gc
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from scenetune.cli.calibrate import calibrate
from scenetune.cli.convert import convert
from scenetune.cli.evaluate import evaluate
from scenetune.cli.polygons import export, import_file
from scenetune.cli.record import record
from scenetune.cli.run import run
from scenetune.cli.test import score_model
from scenetune.cli.train import train
from scenetune.errors import ScenetuneError


def _without_passwords(message: str) -> str:
    """An address given in the wrong place comes back in the complaint about it."""
    from scenetune.video import is_live, shown

    for address in filter(is_live, (re.sub(r"^--[\w-]+=", "", argument) for argument in sys.argv[1:])):
        for spelling in (address, str(Path(address)), repr(address)[1:-1]):
            message = message.replace(spelling, shown(address))
    return message


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if hasattr(error, "message"):  # a usage error, whose class Typer does not export
                error.message = _without_passwords(error.message)
            raise


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"Scenetune {version('scenetune')}")
        raise typer.Exit


def build_program(without_command: Callable[[], None]) -> typer.Typer:
    program = typer.Typer(
        cls=_Commands,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @program.callback(invoke_without_command=True)
    def scenetune(
        context: typer.Context,
        _: Annotated[
            bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
        ] = False,
    ) -> None:
        """Calibrate a fixed camera's object detector to its site. With no command, open the workbench."""
        if context.invoked_subcommand is None:
            without_command()

    program.command("run")(run)
    program.command("calibrate")(calibrate)
    program.command("eval")(evaluate)
    program.command("train")(train)
    program.command("test")(score_model)
    program.command("record")(record)
    program.command("export")(export)
    program.command("import")(import_file)
    program.command("convert")(convert)
    return program


def run_program(program: typer.Typer) -> None:
    """A user's mistake ends in one line. Typer ends an interrupt or a closed pipe quietly."""
    gc.set_threshold(50_000)  # by default, searching the libraries' objects for cycles takes a tenth of the start
    try:
        program(prog_name="scenetune")
    except ScenetuneError as error:
        typer.echo(f"Error: {_without_passwords(str(error))}", err=True)
        sys.exit(1)
