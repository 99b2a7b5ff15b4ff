"""Reading Codex's layered configuration, as Codex resolves it."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from agents.vendors.flags import Flags
from agents.vendors.settings import SettingsLayers, get_setting, home, read_users
from core.checkouts import find_checkout

SYSTEM_CONFIG_FILE = Path("/etc/codex/config.toml")


def get_codex_home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("CODEX_HOME") or home(environ) / ".codex")


def load_configuration(
    environ: Mapping[str, str], working_directory: Path, arguments: Sequence[str]
) -> SettingsLayers:
    """Load the system, user, profile, project and `--config` layers. Raise ValueError for invalid TOML."""
    flags, codex_home = Flags("Codex", arguments, {}), get_codex_home(environ)
    profile_files = [codex_home / f"{name}.config.toml" for name in flags.take("-p", "--profile")]
    base_layers = list(map(_read_layer, [SYSTEM_CONFIG_FILE, codex_home / "config.toml", *profile_files]))
    flag_layers = list(map(_parse_override, flags.take("-c", "--config")))
    project_files = _find_project_files(
        working_directory.joinpath(*flags.take("-C", "--cd")).resolve(),
        [*base_layers, *flag_layers],
    )
    project_layers = [_read_layer(path) for path in project_files if path.parent != codex_home.resolve()]
    return [*base_layers, *project_layers, *flag_layers]


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{origin}: {error}.") from None


def _read_layer(path: Path) -> dict[str, Any]:
    return parse_toml(read_users(path), str(path)) if path.is_file() else {}


def _parse_override(override: str) -> dict[str, Any]:
    """Convert the `dotted.key=value` of one `--config` flag to a layer."""
    key, _, text = override.partition("=")
    try:
        value = tomllib.loads(f"value={text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text.strip().strip("\"'")  # Codex takes invalid TOML as a string.
    return reduce(lambda table, name: {name: table}, reversed(key.strip().split(".")), value)


def _find_project_files(working_directory: Path, configuration: SettingsLayers) -> Iterator[Path]:
    """Yield the config file of each directory from the project root down to `working_directory`.

    A directory with no trust level is included, because Codex starts there only after the user trusts it.
    """
    ancestors = [working_directory, *working_directory.parents]
    markers = get_setting(configuration, "project_root_markers", default=[".git"])
    project_root = next(
        (path for path in ancestors if any((path / str(marker)).exists() for marker in markers)),
        working_directory,
    )
    checkout = find_checkout(working_directory)
    repository_root = checkout.repository if checkout else project_root
    for directory in reversed(ancestors[: ancestors.index(project_root) + 1]):
        trust_levels = (
            get_setting(configuration, "projects", str(path), "trust_level")
            for path in (directory, project_root, repository_root)
        )
        if next(filter(None, trust_levels), "trusted") == "trusted":
            yield directory / ".codex" / "config.toml"
