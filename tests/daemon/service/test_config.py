"""The configuration file and the secret."""

import codecs

import pytest

from teled.daemon.service import config
from teled.daemon.service.config import ConfigError, load, read_secret
from teled.daemon.service.systemd import instance_defaults

TEXT = 'port = "/dev/modem"\nbaud = 1200\nauto_answer = true\n[modem]\ninit = ["ATM0"]\n'


@pytest.fixture
def write(folder):
    def write(content, name="teled.toml"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n\r\n"),
        TEXT.replace("auto_answer", "Auto-Answer").replace("[modem]\ninit", "[MODEM]\nInit"),
        "version = 1\n" + TEXT.rstrip(),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(write, content):
    [read] = load(write(content), {}).line
    assert (read.port, read.baud, read.auto_answer) == ("/dev/modem", 1200, True)
    assert read.modem.init == ("ATM0",)


def test_flags_override_the_file(write):
    [read] = load(write(TEXT), {"baud": 300, "auto_answer": False, "port": ()}).line
    assert (read.port, read.baud, read.auto_answer) == ("/dev/modem", 300, False)


def test_paths_are_relative_to_the_file(write, folder):
    assert load(write('secret_file = "secret"'), {"port": "a"}).line[0].secret_file == str(
        folder / "secret"
    )


def test_listening_needs_no_modem_unless_one_is_asked_for():
    assert load(None, {"port": "listen://:2323"}).line[0].direct
    assert not load(None, {"port": "listen://:2323", "direct": False}).line[0].direct


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("buad = 300", "unknown key 'buad'; did you mean baud?"),
        ('baud = "fast"', "baud: expected int, got str"),
        ("baud = 110", "baud: expected int >= 300"),
        ("idle_timeout = nan", "idle_timeout"),
        ('name = "a\\u001b[2J"', "name: must be"),
        ('name = "two\\nlines"', "name: must be"),
        ('state_dir = ""', "state_dir"),
        ('flow = "dtr"', "flow: must be one of none, rtscts, xonxoff"),
        ('bot = "never"', "bot: expected float, got str; leave it out"),
        ("\nauto_answer = yes", "auto_answer: line 2 has no valid value"),
        ("port = /dev/modem", "port: line 1 has no valid value: text goes in quotes"),
        ('init = ["ATZ"]', "'init'; it belongs under [modem]"),
        ("[modem]\ndial_timeout = 300", "toml: modem.dial_timeout must be"),
        ("[modem]\nrings = 2", "'modem.rings'; it belongs above [modem]"),
        ('[modem]\ninit = ["AT\\rATH"]', "modem.init"),
        ("[modem.results]\nconect = []", "modem.results"),
        ("modem = 3", "modem: expected object"),
        ("baud = 300\nBAUD = 300", "baud is given twice"),
        ("version = 2\nnovelty = 1", "reads version 1, not 2"),
        ("\n\nbaud 300", "line 3"),
        ('[line]\nport = "a"', "write [[line]]"),
        ('[[line]]\nport = "a"\nbot = 1', "'line.bot'; it belongs above"),
        ('[[line]]\nport = "a"\nbaud = 1', "baud: expected int >= 300"),
        ("bot = 4", "bot: there is no level '4'"),
        ("#" * 70_000, "longer than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_by_its_key(write, content, words):
    path = write(content)
    with pytest.raises(ConfigError) as caught:
        load(path, {})
    assert str(caught.value).startswith(f"{path}: ")
    assert words in str(caught.value)


@pytest.mark.parametrize("name", ["A\u00a0B", "山田\u3000太郎", "\U0001fae9", "می\u200cرود"])
def test_a_name_may_have_any_space_or_emoji(name):
    assert load(None, {"name": name}).name == name


def test_a_bot_answers_calls_and_limits_them_unless_told_otherwise():
    [read] = load(None, {"bot": 1, "port": "a"}).line
    assert (read.auto_answer, read.call_limit) == (True, 120)
    [read] = load(None, {"bot": 1, "port": "a", "auto_answer": False, "call_limit": 0}).line
    assert (read.auto_answer, read.call_limit) == (False, 0)


def test_a_bad_flag_is_named_as_a_flag():
    with pytest.raises(ConfigError, match=r"^--idle-timeout: expected"):
        load(None, {"idle_timeout": -1.0})


def test_an_instance_has_defaults_that_its_file_overrides(write, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/teled/a")
    defaults = instance_defaults(r"serial-by\x2did-modem")
    assert load(None, {}, defaults).line[0].port == "/dev/serial/by-id/modem"
    read = load(write(TEXT), {}, defaults)
    assert (read.line[0].port, read.state_dir) == ("/dev/modem", "/var/lib/teled/a")
    assert read.socket_group == "dialout"


def test_the_default_file_is_the_instances_or_the_users(write, folder, monkeypatch):
    monkeypatch.setattr(config, "SERVICE_FOLDER", folder)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))
    assert config.default_file("modem") is config.default_file(None) is None
    shared, own = write(""), write("", "home-line.toml")
    assert (config.default_file("other"), config.default_file("home-line")) == (shared, own)
    (folder / "teled").mkdir()
    assert write("", "teled/teled.toml") == config.default_file(None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n\r\n"])
def test_a_secret_reads_alike_however_it_was_saved(write, encoding, ending):
    assert read_secret(write(f"Sésame{ending}".encode(encoding))) == "Sésame".encode()


@pytest.mark.parametrize(("content", "words"), [("\n", "is empty"), ("x" * 5000, "longer than")])
def test_a_useless_secret_is_refused(write, content, words):
    with pytest.raises(ConfigError, match=words):
        read_secret(write(content))


LINES = """
baud = 1200
guests = true
[modem]
init = ["ATM0"]
[[line]]
port = "/dev/a"
[[line]]
port = "/dev/b"
baud = 300
idle_timeout = 0
[line.modem]
init = ["ATM1"]
[[line]]
port = "listen://127.0.0.1:6400"
"""


def test_each_line_has_the_common_settings_unless_it_has_its_own(write):
    one, other, listener = load(write(LINES), {}).line
    assert (one.baud, one.modem.init, other.baud, other.modem.init) == (
        1200,
        ("ATM0",),
        300,
        ("ATM1",),
    )
    assert [each.idle_timeout for each in (one, other, listener)] == [300, 0, 0]
    assert [(each.direct, each.ssh) for each in (one, listener)] == [(False, False), (True, True)]


def test_ports_given_as_flags_choose_among_the_lines_and_other_flags_are_for_all(write):
    lines = load(write(LINES), {"port": ("/dev/b", "/dev/new"), "rings": 3}).line
    assert [(each.port, each.baud, each.rings) for each in lines] == [
        ("/dev/b", 300, 3),
        ("/dev/new", 1200, 3),
    ]


@pytest.mark.parametrize(("content", "ports"), [("[[line]]\nbaud = 300", ()), ("", ("a", "a"))])
def test_each_line_needs_a_port_of_its_own(write, content, ports):
    with pytest.raises(ConfigError, match="a port of its own"):
        load(write(content), {"port": ports})


def test_a_code_in_a_secret_file_is_the_same_however_it_is_written(write):
    assert read_secret(write("MKT47 RPH29\n")) == read_secret(write("mkt47-rph29"))
    assert read_secret(write("Sesame")) != read_secret(write("sesame"))
