"""A pytest plugin that makes a test of each recording in the folders that a project names.

pytest loads this in every project where teled is installed, so it imports the rest only on use.
"""

from collections.abc import Iterator
from pathlib import Path

import pytest

# The setting that names folders, and the test that each file in them gets.
_SETTINGS = {"teled_recordings": "replay", "teled_exact_recordings": "exact"}
_FOLDERS = pytest.StashKey[list[tuple[Path, str]]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("teled_recordings", "folders of recordings and PGN to replay", type="paths")
    parser.addini("teled_exact_recordings", "folders of recordings to replay exactly", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_FOLDERS] = folders = []
    for setting, test in _SETTINGS.items():
        for folder in config.getini(setting):
            if why := _untestable(config, folder.resolve()):  # or the slip would pass for ever
                raise pytest.UsageError(f"{setting} names {folder}, which {why}")
            folders.append((folder.resolve(), test))


def _untestable(config: pytest.Config, folder: Path) -> str | None:
    from teled.daemon.replay.files import find

    if not folder.is_dir():
        return "is not a folder"
    if not (files := find(folder)):
        return "holds no recording or PGN file"
    if config.args_source is pytest.Config.ArgsSource.TESTPATHS:
        roots = [(config.rootpath / root).resolve() for root in config.args]
        if not any(file.is_relative_to(root) for root in roots for file in files):
            return "is outside testpaths"
    return None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not _tests(parent.config, file_path):
        return None
    from teled.daemon.replay.files import is_replayable

    if not is_replayable(file_path.name):
        return None
    return RecordingFile.from_parent(parent, path=file_path)


def _tests(config: pytest.Config, path: Path) -> list[str]:
    folders = config.stash[_FOLDERS]
    above = (path.parent.resolve() / path.name).parents if folders else ()
    return list(dict.fromkeys(test for folder, test in folders if folder in above))


class RecordingFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        for name in _tests(self.config, self.path):
            yield Replay.from_parent(self, name=name)


class Replay(pytest.Item):
    obj = None  # in its trio mode, pytest-trio takes every test to have one

    def runtest(self) -> None:
        from teled.daemon.replay.files import replay
        from teled.daemon.replay.report import describe

        verdict = replay(self.path, exact=self.name == "exact")
        if verdict.outcome != "ok":
            pytest.fail(describe(verdict), pytrace=False)
        if self.name == "exact" and verdict.mode == "ordinary":
            pytest.skip(verdict.notes[0])

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}: {self.name}"
