"""The `hinsearch` command: its subcommands, and how failures are reported."""

import io
import sys
from typing import Any

import click

import hinsearch
from hinsearch.cli import (
    aligning,
    browsing,
    changing,
    demo,
    drafting,
    evaluating,
    loading,
    maintaining,
    search,
    serving,
)
from hinsearch.cli.output import to_cli_message
from hinsearch.errors import HinsearchError, UsageError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which a new user needs them."""
        return list(self.commands)

    def main(self, *args: Any, **options: Any) -> Any:
        # Redirected output may default to a code page that lacks most letters, and so may a terminal.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except UsageError as error:
            raise click.UsageError(to_cli_message(str(error))) from error
        except (HinsearchError, OSError, UnicodeError) as error:
            raise click.ClickException(to_cli_message(str(error))) from error
        except MemoryError as error:
            raise click.ClickException("The machine ran out of memory. Set a lower budget with --memory.") from error


@click.group(
    cls=Commands,
    commands=[
        demo.demo,
        drafting.init,
        loading.load,
        changing.add,
        changing.remove,
        changing.embed,
        changing.export,
        browsing.info,
        browsing.find,
        browsing.show_node,
        browsing.paths,
        search.similar,
        search.recommend,
        search.explain,
        search.train,
        search.join,
        aligning.align,
        aligning.aligners,
        aligning.lookup,
        aligning.review,
        evaluating.evaluate,
        serving.serve,
        maintaining.copy,
        maintaining.cache,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(hinsearch.__version__)
def main() -> None:
    """Similarity search in heterogeneous networks. Start with `hinsearch demo`."""
