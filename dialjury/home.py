"""The folder that holds an embedded site, and the secrets that the site makes for itself."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def open_home(path: str) -> Path:
    home = Path(path).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def own_secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text().strip()
