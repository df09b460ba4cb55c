"""The commands that make, follow and end a call."""

import codecs
import io
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

import click
import msgspec

from teled.daemon.api import methods
from teled.daemon.api.methods import LineName
from teled.daemon.api.schema import ChatText, Snapshot, Status
from teled.daemon.cli.connecting import (
    connected,
    json_option,
    perform,
    show,
    show_json,
    socket_option,
)
from teled.daemon.cli.failure import BadInput, CommandFailed
from teled.daemon.client import ApiError, BlockingClient, Disconnected
from teled.daemon.client.protocol import name_and_params, typed_event, typed_result
from teled.daemon.client.wording import describe, describe_event, describe_status
from teled.games.text import apply_backspaces

PIECE_CHARS = 2048  # of standard input, in one request
QUEUE_RETRY_SECONDS = 0.25  # while the daemon's chat queue is full
PROGRESS_SECONDS = 0.25  # between two looks at the queue, for the progress bar
PAUSE_SECONDS = 2.0  # of silence, after which `watch` shows a line that is still being typed
LINE_CHARS = 1000  # `watch` also shows an unfinished line once it is this long

line_option = click.option(
    "--line",
    metavar="N|PORT",
    callback=lambda _, __, text: int(text) if text and text.isdecimal() and len(text) < 9 else text,
    help="One of the daemon's lines, by its number or its port.  [default: the first]",
)
command_option = click.option(
    "--command", metavar="TEXT", help="Send this instead, to a modem that is not Hayes compatible."
)


@click.command()
@line_option
@socket_option
@json_option
def status(line: LineName, socket: str | None, as_json: bool) -> None:
    """Say what the daemon is doing, on each of its lines. With --json, on one.

    \b
    Example:
      teled status --json | jq -r .state
    """
    with connected(socket) as client:
        if as_json:
            perform(client, methods.GetStatus(line), as_json)
            return
        statuses, game = [client.status(line), *_later_lines(client, line)], client.game()
    first = statuses[0]
    of_the_daemon = {
        "name": first.name,
        "games": ", ".join(first.games),
        "board": f"{game.game} {game.id}: {describe(game)}" if game else None,
        "here": f"{first.callers} callers" if first.callers > 1 else None,
    }
    if len(statuses) == 1:
        _show_rows(describe_status(first), _rows_of_a_line(first) | of_the_daemon)
        return
    for now in statuses:
        _show_rows(f"line {now.line}: {describe_status(now)}", _rows_of_a_line(now))
    _show_rows("all lines", of_the_daemon)


def _show_rows(heading: str, rows: dict[str, str | None]) -> None:
    show(heading, *(f"  {key:6}  {text}" for key, text in rows.items() if text))


def _rows_of_a_line(now: Status) -> dict[str, str | None]:
    return {
        "port": now.port and now.port + (" (direct)" if now.direct else ""),
        "origin": now.origin,
        "call": _describe_seal(now),
        "link": _describe_link(now),
        "note": now.message,
    }


def _later_lines(client: BlockingClient, line: LineName) -> Iterator[Status]:
    with suppress(ApiError):  # at the first number that no line has
        for number in count(2) if line is None else ():
            if (now := client.status(number)).line != number:
                return
            yield now


def _describe_seal(now: Status) -> str:
    if now.peer is None:
        return ""
    sealed = "sealed" if now.peer.sealed else "not sealed"
    return f"{sealed}, {'verified' if now.peer.verified else 'not verified'}"


def _describe_link(now: Status) -> str:
    link = now.link
    if not (link.bytes_sent or link.bytes_received):
        return ""
    trip = "" if link.rtt is None else f", round trip {link.rtt * 1000:.0f} ms"
    return (
        f"{link.bytes_sent} bytes out, {link.bytes_received} in, "
        f"{link.bad_frames} bad frames, {link.mended} mended, {link.resends} resends{trip}"
        + (f", {link.queued} bytes of chat undelivered" if link.queued else "")
    )


@click.command()
@click.argument("number", nargs=-1)
@command_option
@line_option
@socket_option
@json_option
def dial(
    number: tuple[str, ...], command: str | None, line: LineName, socket: str | None, as_json: bool
) -> None:
    """Call NUMBER, and wait until the opponent has greeted.

    \b
    Examples:
      teled dial 555-0002
      teled dial bbs.example.org:6400     (a Wi-Fi modem)
    """
    if bool(number) == (command is not None):
        raise BadInput("give either a number or --command")
    _connect(methods.Dial(" ".join(number) if number else None, command, line), socket, as_json)


@click.command()
@command_option
@line_option
@socket_option
@json_option
def answer(command: str | None, line: LineName, socket: str | None, as_json: bool) -> None:
    """Pick up, and wait until the opponent has greeted.

    \b
    Example:
      teled answer
    """
    _connect(methods.Answer(command, line), socket, as_json)


def _connect(method: methods.Method, socket: str | None, as_json: bool) -> None:
    with connected(socket) as client:
        if sys.stderr.isatty() and not as_json:
            click.echo("connecting...", err=True)
        try:
            perform(client, method, as_json)
        except KeyboardInterrupt:
            raise CommandFailed(
                "interrupted; the daemon keeps trying until `teled hangup`"
            ) from None


@click.command()
@line_option
@socket_option
@json_option
def hangup(line: LineName, socket: str | None, as_json: bool) -> None:
    """Deliver what is queued and hang up. An unfinished game waits for the next call.

    It fails, saying how much, if some chat could not be delivered.

    \b
    Example:
      teled say gg && teled hangup
    """
    with connected(socket) as client:
        try:
            with _delivery_bar(client, line):
                reply = client.request(*name_and_params(methods.HangUp(line)))
        except KeyboardInterrupt:
            raise CommandFailed(
                "interrupted; the daemon goes on delivering, then hangs up"
            ) from None
        after = typed_result(methods.HangUp(), reply)
    if as_json:
        show_json(reply)
    else:
        show(describe_status(after))
    if after.link.queued:
        raise CommandFailed(f"{after.link.queued} bytes of chat were not delivered")


@contextmanager
def _delivery_bar(client: BlockingClient, line: LineName) -> Iterator[None]:
    """On a terminal, show the queued chat draining for as long as the block runs."""
    if not sys.stderr.isatty() or not (total := client.status(line).link.queued):
        yield
        return
    done = threading.Event()

    def draw() -> None:
        if done.wait(PROGRESS_SECONDS):
            return
        bar = click.progressbar(length=total, label="delivering chat", file=sys.stderr)
        with suppress(Disconnected, ApiError), BlockingClient(client.path) as watcher, bar:
            finished = False
            while not finished:
                finished = done.wait(PROGRESS_SECONDS)
                bar.update(total - watcher.status(line).link.queued - bar.pos)

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield
    finally:
        done.set()
        drawer.join(4 * PROGRESS_SECONDS)


@click.command()
@click.argument("text", nargs=-1)
@click.option("-n", "--no-newline", is_flag=True, help="Leave the line open.")
@click.option("--clear", is_flag=True, help="First wipe what home has said, at both ends.")
@socket_option
def say(text: tuple[str, ...], no_newline: bool, clear: bool, socket: str | None) -> None:
    """Send TEXT as a line of chat. Without TEXT, or with -, send standard input.

    \b
    Examples:
      teled say Good luck
      teled say < letter.txt
    """
    with connected(socket) as client:
        if clear:
            client.clear_chat()
        if text and text != ("-",):
            line = " ".join(text)
            client.say(line if no_newline or line.endswith("\n") else line + "\n")
        elif text or not clear:
            piece = "\n"
            for piece in read_pieces():
                _say_when_there_is_room(client, piece)
            if not (no_newline or piece.endswith("\n")):
                _say_when_there_is_room(client, "\n")


def _standard_input() -> io.TextIOWrapper:
    """Standard input as text, whichever byte order mark and line ends it was saved with."""
    if sys.stdin is None:
        raise BadInput("standard input is closed")
    stream = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
    wide = stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return io.TextIOWrapper(stream, "utf-16" if wide else "utf-8-sig")


def read_pieces() -> Iterator[str]:
    try:
        stream = _standard_input()
        while piece := stream.readline(PIECE_CHARS):
            yield piece
    except UnicodeError:
        raise BadInput("standard input is not UTF-8 text; convert it with iconv") from None
    except OSError as error:
        raise BadInput(f"cannot read standard input: {error.strerror}") from None


def _say_when_there_is_room(client: BlockingClient, piece: str) -> None:
    while True:
        try:
            client.say(piece)
            return
        except ApiError as error:
            if error.name != "too_large":
                raise
        time.sleep(QUEUE_RETRY_SECONDS)


@click.command()
@click.argument("name", required=False)
@socket_option
@json_option
def watch(name: str | None, socket: str | None, as_json: bool) -> None:
    """Print events as they happen, until interrupted. With NAME, follow that player's game.

    With --json each is one line, after a first of type `snapshot` that gives the present state.

    \b
    Example:
      teled watch --json | jq -j 'select(.type == "chat.text") | .text'
    """
    with connected(socket) as client, _watching(client, name), suppress(KeyboardInterrupt):
        if as_json:
            show_json({"type": "snapshot"} | client.request("events.subscribe"))
            _show_events(client)
        else:
            _describe_events(client, client.subscribe())


@contextmanager
def _watching(client: BlockingClient, name: str | None) -> Iterator[None]:
    if name is not None:
        client.watch(name)
    try:
        yield
    finally:
        if name is not None:
            with suppress(ApiError, Disconnected):
                client.watch()


def _show_events(client: BlockingClient) -> None:
    for event in client.raw_events():
        show_json(event)


def _describe_events(client: BlockingClient, snapshot: Snapshot) -> None:
    show(describe_status(snapshot.status))
    if snapshot.game is not None:
        show(f"{snapshot.game.game}: {describe(snapshot.game)}")
    typed = {"home": "", "away": ""}  # chat comes key by key, and is shown line by line

    def flush() -> None:
        show(*(f"{side}: {line}" for side, line in typed.items() if line))
        typed.update(home="", away="")

    try:
        while True:
            try:
                raw = next(client.raw_events(PAUSE_SECONDS if any(typed.values()) else None))
            except TimeoutError:
                flush()
                continue
            event = typed_event(raw)
            if isinstance(event, ChatText):
                typed[event.side] = _type(event, typed[event.side])
            else:
                flush()
                show(describe_event(event) if event else str(raw.get("type")))
    finally:
        flush()


def _type(event: ChatText, line: str) -> str:
    """Show the lines that the event finishes, and give what is left."""
    for key in event.text:
        if key != "\n":
            line = apply_backspaces(line, key)
        if key == "\n" or len(line) >= LINE_CHARS:
            show(f"{event.side}: {line}")
            line = ""
    return line


@click.command()
@click.argument("method")
@click.argument("params", metavar="[JSON]", default="{}")
@socket_option
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def rpc(method: str, params: str, socket: str | None) -> None:
    """Call any socket method, and print its result as JSON.

    JSON is an object of parameters; - reads it from standard input. `teled rpc rpc.discover`
    describes every method.

    \b
    Example:
      teled rpc modem.command '{"command": "ATI"}'
    """
    if params == "-":
        params = ""
        for piece in read_pieces():
            params += piece
            if len(params) > methods.MAX_REQUEST_BYTES:
                raise BadInput("a request may be 1 MiB at most")
    try:
        named = msgspec.json.decode(params.strip() or "{}", type=dict[str, object] | None)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise BadInput(f"the parameters must be one JSON object: {error}") from None
    with connected(socket) as client:
        show_json(client.request(method, named))
        if method == "events.subscribe":
            with suppress(KeyboardInterrupt):
                _show_events(client)
