import sys

lazy from coral_board.main import main


def run() -> None:
    # Most of a call's time is imports, and a call uses little of what click and requests import.
    sys.set_lazy_imports("all")
    main(prog_name="coral-board")


if __name__ == "__main__":
    run()
