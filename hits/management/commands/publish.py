from argparse import BooleanOptionalAction
from contextlib import nullcontext
from typing import Any

from django import forms
from django.core.management import CommandParser

from annotation.library import questionnaire_for_command
from annotation.models import Study
from annotation.models.corpora import corpus_named
from annotation.questionnaires import built_in_names
from annotation.studies import create_study
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError
from dialjury.jobs.queue import run_now
from dialjury.site import has_address
from hits.batches.lifecycle import create_batch
from hits.batches.planning import cost_of, plan_batch
from hits.channels.base import ChannelError
from hits.forms import BatchForm, TotalForm, checked, first_error
from hits.marketplaces.clients import entry_url, private_sandbox, terms_of, uses_sandbox
from hits.marketplaces.publishing import publishing_job
from hits.models import Batch


class Command(ProjectCommand):
    help = (
        "Publish a study to raters, setting it up first unless --study names one that exists. "
        "If publishing is interrupted, the same command resumes it."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--corpus", metavar="NAME")
        parser.add_argument("--questionnaire", help=f"{', '.join(built_in_names())} or a YAML file")
        parser.add_argument("--study", metavar="NAME", help="default: CORPUS/QUESTIONNAIRE")
        parser.add_argument("--sample", type=int, metavar="N", help="draw this many dialogs")
        parser.add_argument("--seed", type=int, default=0, help="of the sample and the order")
        parser.add_argument("--channel", required=True, choices=Batch.Channel.values)
        for name, field in BatchForm.base_fields.items():
            if name != "channel":
                default = "" if field.initial is None else f" (default: {field.initial})"
                words = f"{field.label or name.capitalize()}{default}. {field.help_text}"
                kind: dict[str, Any] = {"metavar": "X"}
                if isinstance(field, forms.BooleanField):
                    kind = {"action": BooleanOptionalAction, "default": field.initial}
                parser.add_argument(_flag(name), help=words.replace("%", "%%"), **kind)
        parser.add_argument(
            "--confirm-total", metavar="X", help="on Prolific: the most that may be spent"
        )
        parser.add_argument("--estimate", action="store_true", help="only print the cost")

    def run(self, project: Project, **options: Any) -> dict[str, Any]:
        form = BatchForm({name: options[name] for name in BatchForm.base_fields})
        if not form.is_valid():
            name, message = first_error(form)
            raise InputError(f"{_flag(name)}: {message}")
        terms = form.options()
        if options["questionnaire"]:
            options["questionnaire"] = questionnaire_for_command(project, options["questionnaire"])
        for name in ("study", "corpus"):
            options[name] = options[name] and options[name].strip()
        study = project.studies.filter(name=options["study"]).first()
        if study:
            _check_fit(study, options)
        batch = _interrupted(project, study, options, terms)
        if batch is None:
            batch = self._new_batch(study, project, options, terms)
        cost = cost_of(batch)
        result = {"study": batch.study.name, "items": batch.n_items, "hits": batch.n_hits}
        result |= {"cost": f"{cost.total:.2f}", "currency": batch.currency}
        if batch.budget is not None:
            result["budget"] = f"{batch.budget:.2f}"
        if options["estimate"]:
            return result
        if not batch.is_link:
            self._publish(batch)
            batch.refresh_from_db()
        if not has_address():
            advice = (
                "Workers can start once `dialjury serve` runs. On another port, change the url's."
            )
            self.stderr.write(advice, style_func=str)
        return result | {"batch": batch.pk, "url": entry_url(batch)}

    def _new_batch(
        self, study: Study | None, project: Project, options: dict[str, Any], terms: dict[str, Any]
    ) -> Batch:
        def make(study: Study) -> Batch:
            plan = plan_batch(study, **terms)
            if options["estimate"]:
                return plan
            total = TotalForm({"total": options["confirm_total"]})
            if plan.is_prolific and not (
                total.is_valid() and checked(total)["total"] == plan.budget
            ):
                raise InputError(
                    f"This spends up to {plan.budget:.2f} {plan.currency} of real money. "
                    f"To go ahead, add --confirm-total {plan.budget:.2f}."
                )
            return create_batch(study, seed=options["seed"], confirmed_total=plan.budget, **terms)

        if study:
            return make(study)
        study = _new_study(project, options)
        try:
            return make(study)
        finally:
            # Refused terms or a mere estimate leave no study behind to take the name.
            if not study.batches.exists():
                Study.objects.filter(pk=study.pk).delete()

    def _publish(self, batch: Batch) -> None:
        try:
            with private_sandbox() if batch.is_mturk and uses_sandbox() else nullcontext():
                run_now(**publishing_job(batch))
        except ChannelError as error:
            raise InputError(f"{error} The same command resumes this batch.") from error


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _new_study(project: Project, options: dict[str, Any]) -> Study:
    if not (options["corpus"] and options["questionnaire"]):
        unknown = f"There is no study named “{options['study']}”. " if options["study"] else ""
        raise InputError(f"{unknown}Give --corpus and --questionnaire to set up a study.")
    return create_study(
        corpus_named(project, options["corpus"]),
        options["questionnaire"],
        name=options["study"],
        sample=options["sample"],
        seed=options["seed"],
    )


def _misfit(study: Study, options: dict[str, Any]) -> str | None:
    """The option, if any, that describes another study than this one."""
    actual = {
        "corpus": study.corpus and study.corpus.name,
        "questionnaire": study.questionnaire.name,
        "sample": study.selection.get("sample"),
    }
    given = options | {"questionnaire": options["questionnaire"] and options["questionnaire"].name}
    return next((name for name in actual if given[name] not in (None, actual[name])), None)


def _check_fit(study: Study, options: dict[str, Any]) -> None:
    if name := _misfit(study, options):
        raise InputError(
            f"The study “{study.name}” exists, with another --{name}. "
            "Leave that option out, or choose a new name."
        )


def _interrupted(
    project: Project, study: Study | None, options: dict[str, Any], terms: dict[str, Any]
) -> Batch | None:
    """The half-published batch that this same command made."""
    batches = Batch.objects.filter(study__project=project, channel=terms["channel"])
    if study:
        batches = batches.filter(study=study)
    elif options["study"] or not (options["corpus"] and options["questionnaire"]):
        return None
    else:
        batches = batches.filter(study__corpus__name=options["corpus"])
    for batch in batches.exclude(channel=Batch.Channel.LINK).select_related("study"):
        drawn = {name: batch.study.selection.get(name) for name in ("sample", "seed")}
        if _misfit(batch.study, options) or not (study or drawn.items() <= options.items()):
            continue
        if batch.is_prolific:
            is_unsent = not batch.remote_state
        else:
            is_unsent = not batch.is_ready or batch.hits.filter(remote_id="", places__gt=0).exists()
        if batch.is_open and is_unsent:
            wanted = plan_batch(batch.study, **terms)
            sizes = (wanted.n_places, wanted.budget) == (batch.n_places, batch.budget)
            if sizes and terms_of(wanted) == terms_of(batch):
                return batch
    return None
