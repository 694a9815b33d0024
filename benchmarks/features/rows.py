"""One printed line for each measurement."""

import re

MAX_PAGE_SECONDS = 0.3
HEADER = f"{'dialogs':>8} {'through':<8}{'feature':<52}{'wall ms':>9}{'CPU ms':>9}  notes"


def is_wanted(options, interface, feature):
    return bool(re.search(options.only, f"{interface} {feature}"))


def show(size, interface, feature, seconds, cpu_seconds, note="", *, limit=float("inf")):
    figures = f"{1000 * seconds:9,.0f}{1000 * cpu_seconds:9,.0f}"
    verdict = "  TOO SLOW" if seconds > limit else ""
    print(f"{size:>8,} {interface:<8}{feature:<52}{figures}  {note}{verdict}", flush=True)
