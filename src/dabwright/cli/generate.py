from __future__ import annotations

import argparse
from pathlib import Path

from dabwright.cli.flags import add_bundle_flags, open_project
from dabwright.cli.terminal import Terminal
from dabwright.model.diagnostics import failure

EXAMPLE = "dabwright generate job --existing-job-id 123 --key nightly --bind"

_ONLY_OFFICIAL = ("alert", "app", "dashboard", "genie-space")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=("job", "pipeline"), type=_kind)
    add("--existing-job-id", metavar="ID", type=int, help="the job")
    add("--existing-pipeline-id", metavar="ID", help="the pipeline")
    add("--key", default="", help="its key in the bundle (default: from its name)")
    add("-d", "--config-dir", metavar="DIR", help="where its YAML goes (default: the bundle's resources/)")
    add("-s", "--source-dir", metavar="DIR", help="where its notebooks and files go (default: the bundle's src/)")
    add("--download-spark-python-files", action="store_true", help="also download the files of Python tasks")
    add("-f", "--force", action="store_true", help="replace files that exist")
    add("-b", "--bind", action="store_true", help="let this target manage the existing resource")
    add_bundle_flags(parser, formats=("text",))


def run(args: argparse.Namespace, terminal: Terminal) -> int:
    id = args.existing_job_id if args.kind == "job" else args.existing_pipeline_id
    if not id:
        raise failure("usage", f"say which {args.kind}", hint=f"pass --existing-{args.kind}-id, as in its page's URL.")
    config_dir, source_dir = (name and Path(args.directory or ".", name) for name in (args.config_dir, args.source_dir))
    with open_project(args, terminal) as project:
        project.generate(
            args.kind,
            id,
            key=args.key,
            config_dir=config_dir,
            source_dir=source_dir,
            download_spark_python_files=args.download_spark_python_files,
            force=args.force,
            bind=args.bind,
        )
    return 0


def _kind(word: str) -> str:
    if word in _ONLY_OFFICIAL:
        raise argparse.ArgumentTypeError(f"dabwright generates jobs and pipelines. For {word}, use the official CLI")
    return word
