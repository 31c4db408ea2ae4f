"""Finding the user's mirror of conda-forge in conda's settings."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from analysis.errors import Problem

CHANNEL = "conda-forge"
# conda and mamba look for their settings here. A later place overrides an earlier one.
CONDA_SETTINGS = (
    "/etc/conda",
    "/var/lib/conda",
    "$CONDA_EXE/../..",
    "$CONDA_ROOT",
    "$MAMBA_ROOT_PREFIX",
    "$XDG_CONFIG_HOME/conda",
    "~/.config/conda",
    "~/.conda",
    "~/.condarc",
    "~/.mambarc",
    "$CONDA_PREFIX",
    "$CONDARC",
    "$MAMBARC",
)


def mirror() -> str | None:
    """Return the address that conda's settings give to conda-forge, if they give one."""
    variables = {
        "channel_alias": os.environ.get("CONDA_CHANNEL_ALIAS"),
        "channels": os.environ.get("CONDA_CHANNELS", "").split(","),
    }
    addresses: dict[str, str | None] = {}
    for file in _conda_files():
        try:
            found = _addresses(yaml.safe_load(file.read_bytes()) or {})
        except (OSError, yaml.YAMLError, AttributeError, TypeError) as error:
            raise Problem(f"conda's settings in {file} cannot be read. Mend that file.") from error
        addresses |= {key: address for key, address in found.items() if address}
    ranked = [address or addresses.get(key) for key, address in _addresses(variables).items()]
    return next((os.path.expandvars(address) for address in ranked if address), None)


def _addresses(settings: Mapping[str, Any]) -> dict[str, str | None]:
    """Return the address that each setting gives to conda-forge, the strongest setting first."""

    def entry(key: str) -> Any:
        return (settings.get(key) or {}).get(CHANNEL)

    def under(server: str | None) -> str | None:
        return server and f"{server.rstrip('/')}/{CHANNEL}"

    listed = [*(settings.get("channels") or ()), *(settings.get("default_channels") or ())]
    return {
        "custom_multichannels": next(iter(entry("custom_multichannels") or ()), None),
        "custom_channels": under(entry("custom_channels")),
        "channels": next((url for url in listed if url.rstrip("/").endswith(f"/{CHANNEL}")), None),
        "channel_alias": under(settings.get("channel_alias")),
        # Miniforge sets this one for everybody, so it must not hide a choice of the user's.
        "mirrored_channels": next(iter(entry("mirrored_channels") or ()), None),
    }


def _conda_files() -> Iterator[Path]:
    for name in map(os.path.expandvars, CONDA_SETTINGS):
        if name and not name.startswith("$"):
            place = Path(os.path.normpath(name)).expanduser()
            fragments = sorted(place.glob("condarc.d/*.y*ml"))
            files = [place, place / ".condarc", place / "condarc", *fragments]
            yield from filter(os.path.isfile, files)
