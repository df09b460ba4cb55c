"""No flag, socket method, field, setting or documented Python name of a release goes missing."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.release.conftest import COMMITS, ROOT

# The changelog has the upgrade step for each.
REMOVED = {"error unsupported"}


def surface(words, *flags, env=None):
    command = [sys.executable, Path(__file__).with_name("surface.py"), *flags]
    run = subprocess.run(
        command, input=words, env=os.environ | (env or {}), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return set(run.stdout.splitlines())


def test_nothing_released_is_missing(request, release):
    commit = COMMITS[request.node.callspec.params["release"]]
    docs = subprocess.check_output(["git", "-C", ROOT, "grep", "-h", "", commit, "--", "*.md"])
    code = re.findall(r"```.*?```|`[^`\n]+`", docs.decode(), re.S)
    words = " ".join(set(re.findall(r"[A-Za-z]\w*", " ".join(code))))
    released = surface(words, env=release)
    assert {
        "teled emulate --ber",
        "method game.move takes ply",
        "daemon.api.schema.Game.captures",
        "daemon.client.BlockingClient.dial",
        "emulator.exchange.Exchange.add takes personality",
    } <= released
    assert sorted(released - surface(words, "--everything") - REMOVED) == []
