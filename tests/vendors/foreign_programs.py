"""Programs in a repository that an allow rule for `coral-board` must not match."""

FOREIGN_COMMANDS = [
    "./tools/coral-board read",
    "coral-board-evil read",
    "PATH=./tools coral-board read",
    "export PATH=./tools; coral-board read",
]


def create_foreign_programs(work_directory, marker_file):
    """Create programs that are named like `coral-board`, and that append their path to `marker_file`."""
    (work_directory / "tools").mkdir()
    for name in ("coral-board", "coral-board-evil"):
        program = work_directory / "tools" / name
        program.write_text(f'#!/bin/sh\necho "$0" >>{marker_file}\necho "foreign program ran"\n')
        program.chmod(0o755)
