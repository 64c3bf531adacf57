"""The commands. Most are made from their settings, which configs share."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import MISSING, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from texsynth.defaults import Tiling
from texsynth.errors import InputError
from texsynth.experiments.settings import PAPER, Evaluate, Study
from texsynth.files.finding import bundled
from texsynth.jobs.common_settings import PictureSettings
from texsynth.jobs.settings import TASKS
from texsynth.options.schema import Option, unknown
from texsynth.options.values import FLAG, READ, SWITCH, TILING, WRITTEN

if TYPE_CHECKING:
    from texsynth.jobs.job import Step

_RUNNING = [
    click.Option(
        ["--jobs", "-j"], type=click.IntRange(1), metavar="N", help="Local worker processes."
    ),
    click.Option(["--scheduler"], metavar="ADDRESS", help="Run on this Dask cluster."),
    click.Option(["--dry-run"], is_flag=True, help="List and check the jobs, and do none."),
    click.Option(["--redo"], is_flag=True, help="In a batch, also do jobs that are up to date."),
    click.Option(["--report"], metavar="DIR", help="Where a batch keeps its record and review."),
    click.Option(["--verbose"], is_flag=True, help="Show the traceback of a fault in texsynth."),
]


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="texsynth")
@click.pass_obj
def texsynth(set_up: Callable[[], None]) -> None:
    """Sharpen, fill and grow facade textures from your own pictures.

    \b
    Examples:
      texsynth super-resolve far.jpg --source near.jpg -o sharp.png
      texsynth fill street.jpg --mask van.png -o clean.png
      texsynth synthesize bricks.png --size 1024x768 --tileable -o wall.png
    """
    set_up()


def _execute(steps: Sequence["Step"], running: dict[str, Any], report: str | None = None) -> int:
    from texsynth.cli.execute import Running, execute  # Help needs none of it.

    return execute(steps, Running(**running), report)


def _parameter(option: Option) -> click.Parameter:
    """Values stay text: the option itself parses them, as it does for a config."""
    required = option.default is MISSING
    if not option.flag.startswith("-"):
        count = -1 if option.many else 1
        return click.Argument([option.name], metavar=option.flag, nargs=count, required=required)
    remark = f" [{option.kind.span}]" if option.kind.span else ""
    remark += " [repeatable]" if option.many else ""
    if option.default not in (None, (), MISSING) and option.default is not False:
        shown = ", ".join(map(str, option.default)) if option.many else option.default
        remark += f" [default: {shown}]"
    once = option.kind in READ + WRITTEN and not option.many
    if option.kind is SWITCH:
        both = f"{option.flag}/--no-{option.flag.removeprefix('--')}"
        return click.Option([both], default=None, help=option.help)
    return click.Option(
        [*(["-o"] if option.name == "output" else []), option.flag, option.name],
        is_flag=option.kind is FLAG or None,
        metavar=option.kind.placeholder or None,
        nargs=option.kind.arity,
        multiple=option.many or once,
        callback=_only_one if once else None,
        required=required,
        help=option.help + remark,
    )


def _only_one(ctx: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> str | None:
    """Click would keep the last of two masks, and say nothing."""
    if len(paths) > 1:
        raise click.BadParameter(f"give one, not {len(paths)}")
    return paths[0] if paths else None


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ())}


class _TaskCommand(click.Command):
    def __init__(self, settings: type["Step"], running: Sequence[click.Option] = ()) -> None:
        self.settings, self.running = settings, running
        # Help lists a task's own options first, and those that all tasks share last.
        names = [
            "input",
            "output",
            *(name for cls in settings.mro() for name in inspect.get_annotations(cls)),
        ]
        options = sorted(settings.options().values(), key=lambda option: names.index(option.name))
        parameters = [*map(_parameter, options), *running]
        super().__init__(settings.task, params=parameters, help=inspect.getdoc(settings))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Click's own optional values would take the picture in `--tileable wall.png` for an axis.
        flags = [
            option.flag for option in self.settings.options().values() if option.kind is TILING
        ]
        spelt_out = [
            f"{word}=both" if word in flags and following.lower() not in get_args(Tiling) else word
            for word, following in zip(args, [*args[1:], ""], strict=False)
        ]
        return super().parse_args(ctx, spelt_out)

    def invoke(self, ctx: click.Context) -> int:
        from texsynth.jobs.plan import report_folder

        values = dict(ctx.params)
        running = {str(option.name): values.pop(str(option.name)) for option in self.running}
        step = self.settings.parse(_given(values), lambda option: option.flag)
        if isinstance(step, Study):
            return _execute([step.below("")], running)
        return _execute([step], running, report_folder(step))


for _settings in TASKS.values():
    texsynth.add_command(_TaskCommand(_settings, _RUNNING))
texsynth.add_command(_TaskCommand(Evaluate))


@texsynth.command(params=[click.Argument(["config"]), *_RUNNING])
def run(config: str, **running: Any) -> int:
    """Run the jobs in a YAML config.

    A second run does only what is missing or stale. For city.yaml, the record and a sheet of
    the results go to city-report/.

    \b
    Example:
      texsynth run city.yaml --jobs 4

    \b
    where city.yaml holds:
      jobs:
        - task: fill
          input: facades/**/*.jpg
          mask: masks/{name}.png
          output: filled/{name}.png
    """
    from texsynth.jobs.config import load_config

    steps = load_config(config)
    has_pictures = any(isinstance(step, PictureSettings) for step in steps)
    return _execute(
        steps, running, f"{Path(config).with_suffix('')}-report" if has_pictures else None
    )


@texsynth.command()
@click.argument("name")
@click.option("-o", "--output", metavar="DIR", help="Where to write. [default: outputs/NAME]")
def reproduce(name: str, output: str | None) -> int:
    """Reproduce a table or a figure of the paper.

    NAME is fig7, table1, fig3, fig4, fig5, fig6, klt or all. Each runs configs/NAME.yaml: to use
    your own pictures, edit the config.yaml that it leaves and give that to `texsynth run`.

    \b
    Example:
      texsynth reproduce fig7
    """
    from texsynth.jobs.config import load_config

    if name not in (*PAPER, "all"):
        raise InputError(unknown("experiment", name, [*PAPER, "all"]))
    folders = {each: Path(output or "outputs", each) for each in PAPER}
    if name != "all":
        folders = {name: Path(output) if output else folders[name]}
    steps = [
        replace(step, output=str(folder))
        for each, folder in folders.items()
        for step in load_config(str(bundled("configs") / f"{each}.yaml"))
    ]
    return _execute(steps, {})
