from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.formats.files import File
from annotation.models.corpora import corpus_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError
from scoring.estimators.registry import AUTO, ENTRIES, entry_named
from scoring.estimators.targets import TARGETS, target_named
from scoring.training import train_now


class Command(ProjectCommand):
    help = "Train a model on a corpus's ratings, cross-validate it, and score the whole corpus."

    def add_arguments(self, parser: CommandParser) -> None:
        models = dict.fromkeys([AUTO, *(entry.name for entry in ENTRIES)])
        parser.add_argument("--corpus", required=True, metavar="NAME")
        parser.add_argument("--target", required=True, help=", ".join(TARGETS))
        parser.add_argument("--model", default=AUTO, help=", ".join(models))
        parser.add_argument(
            "--source",
            help="a study's name or `labels`; for turn_satisfaction also `feedback`, and for "
            "asr_error `transcripts` or `content_words`",
        )
        parser.add_argument(
            "--set", action="append", default=[], metavar="NAME=VALUE", help="a model's setting"
        )
        parser.add_argument("--seed", type=int, default=0, help="of the folds and the model")
        parser.add_argument(
            "--no-retraining", action="store_true", help="keep this model when new answers come"
        )

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        if malformed := [pair for pair in options["set"] if "=" not in pair]:
            raise InputError(f"--set takes NAME=VALUE, not “{malformed[0]}”.")
        settings = dict(pair.split("=", 1) for pair in options["set"])
        for setting in entry_named(options["model"], target_named(options["target"]).name).settings:
            if setting.reader and setting.name in settings:
                path = Path(settings[setting.name]).expanduser()
                settings[setting.name] = setting.read(File.at(path))
        run = train_now(
            corpus_named(project, options["corpus"]),
            options["target"],
            source=options["source"],
            model=options["model"],
            settings=settings,
            seed=options["seed"],
            retrains=not options["no_retraining"],
        )
        return {
            "id": run.pk,
            "model": run.model,
            "metrics": run.metrics,
            "baseline": run.baseline,
            "intervals": run.intervals,
            "paradise": run.paradise or None,
            "ceiling": run.ceiling or None,
            "chosen": run.chosen or None,
            "in_use": run.is_current,
            "target": run.target,
            "source": run.source_name,
            "scale": run.scale or None,
            "examples": run.n_examples,
            "clips": run.clips or None,
            "folds": run.n_folds,
            "folds_by": "caller" if run.is_by_caller else "dialog",
        }
