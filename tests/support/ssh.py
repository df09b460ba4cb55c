"""OpenSSH's client, calling loopback as ada. It types `code` at any prompt."""

import os
import shutil

import pytest

needs_ssh = pytest.mark.skipif(not shutil.which("ssh"), reason="needs openssh-client")


def ssh_command(folder, port, *options, code, remote=()):
    """The arguments and environment of an ssh that reads nothing of this machine's."""
    askpass = folder / "askpass"
    askpass.write_text(f'#!/bin/sh\necho "$1" >> {folder}/asked\necho {code}\n')
    askpass.chmod(0o700)
    settings = [
        f"UserKnownHostsFile={folder}/known_hosts",
        f"GlobalKnownHostsFile={os.devnull}",
        "StrictHostKeyChecking=accept-new",
        "IdentityFile=none",
        "IdentityAgent=none",
    ]
    command = ["ssh", "-F", os.devnull, "-p", str(port), *(f"-o{s}" for s in settings)]
    env = {"SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force", "TERM": "vt100"}
    env |= {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return [*command, *options, "ada@127.0.0.1", *remote], env
