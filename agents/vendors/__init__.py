"""All that is particular to one agent CLI. Nothing here imports Django."""

from agents.vendors.base import Vendor
from agents.vendors.claude import Claude
from agents.vendors.codex import Codex
from agents.vendors.gemini import Gemini
from agents.vendors.scripted import Scripted

BUILT_IN: dict[str, Vendor] = {vendor.name: vendor for vendor in (Claude(), Gemini(), Codex(), Scripted())}
