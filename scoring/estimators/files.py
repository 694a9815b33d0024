"""Model files. They are skops archives, never pickles, so opening one runs no code from it."""

import sys
from zipfile import ZIP_DEFLATED

from dialjury.errors import InputError
from scoring.estimators.base import Estimator

# skops imports every package of scikit-learn. One of them would load PyTorch, where that is
# installed, which takes seconds. An entry of None makes its import fail, and skops passes over it.
_TORCH_ADAPTER = "sklearn.externals.array_api_compat.torch"
sys.modules.setdefault(_TORCH_ADAPTER, None)  # type: ignore[arg-type]
try:
    import skops.io
finally:
    if sys.modules[_TORCH_ADAPTER] is None:
        del sys.modules[_TORCH_ADAPTER]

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
