"""The program. Each command imports the engine late, so that help is quick."""

import sys
from typing import Annotated, Any

import typer

from keenmeans import __version__
from keenmeans.cli.exploring import choose_k, compare, generate
from keenmeans.cli.printing import printable
from keenmeans.cli.segments import fit, predict

app = typer.Typer(pretty_exceptions_enable=False)

_EXAMPLES: dict[Any, str] = {
    fit: "fit customers.csv --out labelled.csv --report report.html --model segments.keen",
    predict: "predict segments.keen february.csv --out scored.csv",
    choose_k: "choose-k customers.csv --plot scores.png",
    compare: "compare customers.csv -k 4 --plot methods.png",
    generate: "generate -k 5 --out clusters.csv",
}
for _command, _example in _EXAMPLES.items():
    app.command(epilog=f"Example: keenmeans {_example}")(_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"keenmeans {__version__}")
        raise typer.Exit


@app.callback()
def _keenmeans(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Fast, exact k-means."""


def main() -> None:
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], "keenmeans", standalone_mode=False))
    except typer.TyperException as error:
        message, status = error.format_message(), 2
    except (ValueError, OSError, MemoryError) as error:
        message, status = str(error) or "Out of memory.", 1
    print("Error:", printable(" ".join(message.split())), file=sys.stderr)
    sys.exit(status)
