"""`python -m teled.daemon.cli`, for where the `teled` script is not on the path."""

from teled.daemon.cli.main import main

main(prog_name="teled")
