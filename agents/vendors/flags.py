"""The flags that a user gives for a CLI, where they meet Coral's own."""

from collections.abc import Mapping, Sequence

HEADLESS = "a team's agent must stay open in its terminal"
OWN_CONVERSATION = "Coral chooses the conversation, so that it can resume it"
OWN_PROMPT = "Coral gives the first prompt"
NO_HOOKS = "it switches off the hooks through which Coral follows the agent"


class Flags:
    def __init__(self, label: str, flags: Sequence[str], refused: Mapping[str, Sequence[str]]) -> None:
        """`refused` maps a reason to the flags that cannot work for it."""
        self.label = label
        self.rest = list(flags)
        given = {flag.partition("=")[0] for flag in flags}
        for reason, names in [(OWN_PROMPT, ["--"]), *refused.items()]:
            if name := next((name for name in names if name in given), None):
                raise ValueError(f"{label} cannot be launched with {name}: {reason}.")

    def take(self, *names: str) -> list[str]:
        """Remove each use of an option that has one value, and return the values."""
        values, rest = [], []
        flags = iter(self.rest)
        for flag in flags:
            name, equals, attached = flag.partition("=")
            if flag[:2] in names and flag[2:3] not in ("", "="):
                values.append(flag[2:])  # A short option with its value attached, such as -cKEY=VALUE.
            elif name not in names:
                rest.append(flag)
            elif (value := attached if equals else next(flags, None)) is not None:
                values.append(value)
            else:
                raise ValueError(f"{self.label}'s flag {name} needs a value.")
        self.rest = rest
        return values
