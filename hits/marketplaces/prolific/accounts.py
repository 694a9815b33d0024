"""Connect a project to its Prolific account."""

import re
from decimal import ROUND_UP, Decimal

from django.conf import settings

from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.site import site_url
from hits.channels.prolific import Prolific
from hits.marketplaces.prolific.tokens import seal
from hits.models import ProlificAccount


def connect(
    project: Project, *, token: str, workspace_id: str, remote_project_id: str = ""
) -> ProlificAccount:
    """Check the token, and ask Prolific for the account's currency and fee."""
    token = token.strip()
    if not re.fullmatch(r"[!-~]{8,1000}", token):
        raise InputError("That is not a Prolific token. Copy it again, with nothing around it.")
    ids = [workspace_id, remote_project_id] if remote_project_id else [workspace_id]
    if not all(re.fullmatch("[0-9a-f]{24}", each) for each in ids):
        raise InputError("A workspace's or a project's id is 24 digits and letters from a to f.")
    prolific = Prolific(settings.PROLIFIC_API_URL, site_url(), token, workspace_id)
    currency = prolific.currency()
    fee_rate = prolific.total_cost(Decimal(10), places=100) / 1000 - 1
    return ProlificAccount.objects.update_or_create(
        project=project,
        defaults={
            "sealed_token": seal(token),
            "workspace_id": workspace_id,
            "remote_project_id": remote_project_id,
            "currency": currency,
            "fee_rate": fee_rate.quantize(Decimal("0.0001"), ROUND_UP),
        },
    )[0]
