"""What keeps the site quick and can be counted. `benchmarks.features` has the times."""

import subprocess
import sys

from benchmarks.features.addresses import addresses
from benchmarks.features.filling import fill
from benchmarks.features.pages import client_for, fetch
from dialjury.accounts.projects import project_named


def test_no_page_makes_more_queries_for_more_data(db, run_jobs):
    def counts(n_dialogs, raters):
        project = project_named(f"of {n_dialogs}", create=True)
        fill(project, n_dialogs, raters=raters, model="paradise")
        client, paths = client_for(project), addresses(project)
        # The first request may start a job, or work out what is then kept.
        statuses = {name: fetch(client, path)[0] for name, path in paths.items()}
        assert max(statuses.values()) < 500, statuses
        run_jobs()
        return {name: fetch(client, paths[name])[3] for name in paths if statuses[name] < 400}

    small, large = counts(40, raters=3), counts(160, raters=5)
    assert len(small) > 80
    assert {name: (small[name], n) for name, n in large.items() if n > small[name]} == {}


def loaded_by(code, site):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    return set(subprocess.check_output(command, env=site.environment, text=True).split())


def test_a_web_process_starts_with_pandas_but_without_pytorch(fresh_site):
    loaded = loaded_by("import dialjury.wsgi, scoring.training.predicting", fresh_site)
    assert {"pandas", "scipy", "pyarrow"} <= loaded
    assert not {"torch", "transformers"} & loaded


def test_the_help_loads_nothing_slow(fresh_site):
    loaded = loaded_by("from dialjury.cli import overview; overview()", fresh_site)
    assert not {"django", "pandas", "scipy", "sklearn", "pyarrow", "boto3", "torch"} & loaded
