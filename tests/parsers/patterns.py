"""Finding the project's compiled regular expressions, and generating text that they match."""

import importlib
import re
import tomllib
from pathlib import Path
from re import _parser

ROOT = Path(__file__).parents[2]
DEFINITION = re.compile(r"^(\w+) = re\.compile\(", re.MULTILINE)
FILLERS = "a1 /\n-_"


def find_patterns():
    """Return {dotted name: (pattern, method name)} for each module-level pattern of the project."""
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["root_packages"]
    sources = {
        ".".join(path.relative_to(base).with_suffix("").parts).removesuffix(".__init__"): path.read_text()
        for package in packages
        for base in (ROOT, ROOT / "cli")
        for path in sorted((base / package).rglob("*.py"))
    }
    patterns = {}
    for module_name, source in sources.items():
        for name in DEFINITION.findall(source):
            pattern = getattr(importlib.import_module(module_name), name)
            if isinstance(pattern.pattern, bytes):
                pattern = re.compile(pattern.pattern.decode("latin-1"), pattern.flags | re.ASCII)
            methods = _find_methods(name, source) or _find_methods(name, "\n".join(sources.values()))
            # A pattern that is only matched at the start of a text need not be linear in a search.
            method = min(methods, default="match") if methods <= {"match", "fullmatch"} else "findall"
            patterns[f"{module_name}.{name}"] = (pattern, method)
    return patterns


def _find_methods(name, source):
    return set(re.findall(rf"\b{name}\.(match|fullmatch|search|findall|finditer|sub|split)\b", source))


def generate_example(pattern, generator):
    """Return a text along one random path through `pattern`, ignoring its assertions."""

    def expand_nodes(nodes):
        return "".join(expand_node(operator.name, argument) for operator, argument in nodes)

    def expand_node(operator, argument):
        match operator:
            case "LITERAL":
                return chr(argument)
            case "RANGE":
                return chr(generator.choice(argument))
            case "CATEGORY":
                return {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": generator.choice(" \n")}.get(
                    argument.name, "a"
                )
            case "IN" if argument[0][0].name != "NEGATE":
                return expand_nodes([generator.choice(argument)])
            case "IN" | "ANY" | "NOT_LITERAL":
                return generator.choice(generator.choice([FILLERS, pattern.pattern]))
            case "BRANCH":
                return expand_nodes(generator.choice(argument[1]))
            case "SUBPATTERN":
                return expand_nodes(argument[-1])
            case "ATOMIC_GROUP":
                return expand_nodes(argument)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                minimum, maximum, nodes = argument
                return "".join(
                    expand_nodes(nodes) for _ in range(min(maximum, minimum + generator.randrange(2)))
                )
        return ""

    return expand_nodes(_parser.parse(pattern.pattern, pattern.flags)) or " "
