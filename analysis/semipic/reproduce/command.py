"""`semipic reproduce`: lists the experiments, or runs one, draws it and judges it."""

import argparse
import os
import shlex
import shutil
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from semipic.errors import BadInput, Unsupported
from semipic.reproduce import archive, scatter
from semipic.reproduce.catalog import EXPERIMENTS
from semipic.reproduce.experiment import LARGE, SCALES, Experiment, Findings, Job
from semipic.reproduce.results import PAGE, text_table, write_results
from semipic.table import read_record, write_record
from semipic.text import aligned

RECORD = "reproduce.json"
_FEWEST_SEEDS = 3


def register(commands: Any) -> None:
    parser = commands.add_parser("reproduce", help="reproduce an experiment of the papers")
    parser.add_argument("name", nargs="?", help="the experiment; leave it out to list them")
    parser.add_argument("--scale", choices=(*SCALES, LARGE), default="quick")
    parser.add_argument("--out", type=Path, help="default: out/NAME_SCALE")
    parser.add_argument("--set", action="append", default=[], metavar="PATH=VALUE", dest="settings")
    parser.add_argument("--overwrite", action="store_true")
    parser.add_argument("--launcher", default="", help="starts the simulation, such as 'mpirun -n 8'")
    parser.add_argument("--seeds", type=int, metavar="N", help="run N seeds, and tabulate their scatter")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="also write the page, figures and data here")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--run-only", action="store_true", help="run, and leave the drawing for later")
    mode.add_argument("--redraw", action="store_true", help="draw a finished run without running")
    parser.set_defaults(handler=reproduce)


def reproduce(options: argparse.Namespace) -> int:
    if options.redraw and (options.settings or options.launcher or (options.overwrite and not options.keep)):
        raise BadInput("--redraw runs nothing, so --set, --overwrite and --launcher do not apply")
    if options.keep and (options.name is None or options.seeds is not None):
        raise BadInput("--keep takes one run of one experiment: give its name, and leave out --seeds")
    if options.name is None and options.redraw and options.out:
        return _redraw_all(options.out)
    if options.name is None:
        print(aligned([(one.name, one.summary, one.source) for one in EXPERIMENTS]))
        return 0
    experiment = _find(options.name)
    folder = options.out or Path("out") / f"{experiment.name}_{options.scale}"
    if options.seeds is not None:
        return _over_seeds(experiment, options, folder)
    if options.keep and _holds(options.keep, PAGE, archive.ARCHIVE) and not options.overwrite:
        raise BadInput(f"--keep: {options.keep} holds results; add --overwrite to replace them")
    if not options.redraw:
        _run(experiment, options, folder)
    if options.run_only:
        return 0
    with _data_of(folder) as data:
        status = _judge(experiment, data, folder, options.keep)
        if options.keep:
            archive.pack(data, options.keep)
    return status


def _holds(folder: Path, *names: str) -> bool:
    return any((folder / name).exists() for name in names)


def _data_of(folder: Path) -> AbstractContextManager[Path]:
    """The run itself, or else what `--keep` wrote."""
    is_packed = (folder / archive.ARCHIVE).exists() and not (folder / RECORD).exists()
    return archive.unpacked(folder) if is_packed else nullcontext(folder)


def _redraw_all(parent: Path) -> int:
    folders = sorted({path.parent for name in (RECORD, archive.ARCHIVE) for path in parent.glob(f"*/{name}")})
    if not folders:
        raise BadInput(f"no folder in {parent} holds a finished run of `semipic reproduce`")
    status = 0
    for folder in folders:
        with _data_of(folder) as data:
            status |= _judge(_find(read_record(data / RECORD, "experiment")["experiment"]), data, folder)
    return status


def _find(name: str) -> Experiment:
    for experiment in EXPERIMENTS:
        if experiment.name == name:
            return experiment
    raise BadInput(f"no experiment is named {name!r}; there are: {', '.join(e.name for e in EXPERIMENTS)}")


def _program_and_share() -> tuple[Path, Path]:
    program, share = os.environ.get("SEMIPIC_BIN"), os.environ.get("SEMIPIC_SHARE")
    if not program or not share or not shutil.which(program):
        raise Unsupported("running an experiment needs the program: start it as `semipic reproduce`")
    return Path(program), Path(share)


def _command_line(options: argparse.Namespace) -> str:
    words = ["semipic", "reproduce", options.name, "--scale", options.scale]
    for setting in options.settings:
        words += ["--set", setting]
    return shlex.join([*words, "--launcher", options.launcher] if options.launcher else words)


def _run(experiment: Experiment, options: argparse.Namespace, folder: Path) -> None:
    """The record is written last, so it marks a finished run."""
    if options.scale not in experiment.scales:
        raise BadInput(f"--scale: {experiment.name} has only {', '.join(experiment.scales)}")
    if _holds(folder, RECORD, archive.ARCHIVE) and not options.overwrite:
        raise BadInput(f"{folder} holds results; use --redraw to draw them again, or --overwrite")
    try:
        launcher = shlex.split(options.launcher)
    except ValueError as error:
        raise BadInput(f"--launcher: {error}") from error
    job = Job(*_program_and_share(), folder, options.scale, options.settings, options.overwrite, launcher)
    experiment.run(job)
    record = {"experiment": experiment.name, "scale": options.scale, "command": _command_line(options)}
    write_record(folder / RECORD, record)


def _findings(experiment: Experiment, folder: Path) -> tuple[Findings, dict[str, Any]]:
    if not (folder / RECORD).exists():
        raise BadInput(f"{folder} holds no finished run of `semipic reproduce`")
    record = read_record(folder / RECORD, "experiment", "scale", "command")
    if record["experiment"] != experiment.name:
        raise BadInput(f"{folder} holds {record['experiment']!r}, not {experiment.name!r}")
    findings = experiment.analyse(folder)
    findings.checks = scatter.bounded(findings.checks, experiment.name, record["scale"])
    return findings, record


def _over_seeds(experiment: Experiment, options: argparse.Namespace, folder: Path) -> int:
    """Seeds that have already run with the same command are kept, so their number can be raised."""
    if options.seeds < _FEWEST_SEEDS:
        raise BadInput(f"--seeds: a scatter needs at least {_FEWEST_SEEDS}")
    runs = []
    for seed in range(scatter.FIRST_SEED, scatter.FIRST_SEED + options.seeds):
        own = argparse.Namespace(**{**vars(options), "settings": [*options.settings, f"seed={seed}"]})
        place = folder / f"seed_{seed}"
        kept = (place / RECORD).exists() and read_record(place / RECORD).get("command") == _command_line(own)
        if not options.redraw and (options.overwrite or not kept):
            _run(experiment, own, place)
        if not options.run_only:
            findings, record = _findings(experiment, place)
            runs.append(findings.checks)
    if options.run_only:
        return 0
    samples = scatter.scatter_of(runs)
    command = record["command"].replace(f"--set seed={seed}", f"--seeds {options.seeds}")
    path = folder / scatter.file_name(experiment.name, record["scale"])
    write_record(path, {"command": command, "device": findings.machine.get("device"), "samples": samples})
    print(f"\n{scatter.text_table(runs)}\n\nThe samples are in {path}")
    return 0


def _judge(experiment: Experiment, data: Path, folder: Path, keep: Path | None = None) -> int:
    findings, record = _findings(experiment, data)
    source = f" ({experiment.source})" if experiment.source else ""
    print(f"{experiment.summary}{source}\n\n{text_table(findings)}\n")
    print(f"Table and figures: {write_results(experiment, findings, record['command'], folder)}")
    if keep and keep.resolve() != folder.resolve():
        keep.mkdir(parents=True, exist_ok=True)
        for name in (PAGE, *(f"{stem}.png" for stem in findings.figures)):
            shutil.copy(folder / name, keep)
    return 1 if any(check.passed is False for check in findings.checks) else 0
