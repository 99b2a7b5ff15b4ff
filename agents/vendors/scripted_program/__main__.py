"""Loads this folder as a package by itself, which spares each start the import of the server's libraries."""

import sys
from importlib import import_module
from pathlib import Path

folder = Path(__file__).parent
sys.path.append(str(folder.parent))
import_module(f"{folder.name}.app").main()
