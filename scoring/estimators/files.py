"""Model files. They are skops archives, never pickles, so opening one runs no code from it."""

from zipfile import ZIP_DEFLATED

import skops.io

from dialjury.errors import InputError
from scoring.estimators.base import Estimator

FORMAT_VERSION = 1
# Beyond skops's own list, a file may hold only our estimators and scikit-learn's.
TRUSTED_PACKAGES = ("scoring.estimators.", "scoring.features.", "sklearn.", "numpy.dtype")


def dump_model(estimator: Estimator) -> bytes:
    return skops.io.dumps(
        {"format_version": FORMAT_VERSION, "estimator": estimator}, compression=ZIP_DEFLATED
    )


def load_model(content: bytes) -> Estimator:
    types = skops.io.get_untrusted_types(data=content)
    if foreign := [name for name in types if not name.startswith(TRUSTED_PACKAGES)]:
        raise InputError(f"This is not a DialJury model: it holds {', '.join(foreign)}.")
    stored = skops.io.loads(content, trusted=types)
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError("A later version of DialJury made this model. Upgrade to use it.")
    return stored["estimator"]
