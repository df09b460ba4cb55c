import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import UNSET

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.api.server import jsonrpc
from teled.daemon.api.server.jsonrpc import MAX_REQUEST_BYTES, Lines, RpcRequest, parse


def request(**members):
    return json.dumps({"jsonrpc": "2.0", "id": 7, "method": "status"} | members).encode()


@pytest.mark.parametrize("params", [{}, {"params": None}, {"params": {}}, {"params": []}])
def test_no_parameters_can_be_written_in_four_ways(params):
    assert parse(request(**params)) == RpcRequest(7, methods.GetStatus())


@pytest.mark.parametrize("id", [0, -1, 2**70, 1.5, "", "é", None])
def test_an_id_comes_back_as_it_was_sent(id):
    reply = json.loads(jsonrpc.reply(parse(request(id=id)).id, None))
    assert reply == {"jsonrpc": "2.0", "id": id, "result": None}


def test_only_a_missing_id_makes_a_notification():
    assert parse(b'{"jsonrpc":"2.0","method":"status"}').id is UNSET
    assert parse(b'{"jsonrpc":"2.0","method":"nope"}').id is UNSET
    assert parse(b'{"jsonrpc":"2.0","method":1}').id is None


@pytest.mark.parametrize(
    ("line", "id", "code", "cause"),
    [
        (b"{", None, -32700, "JSON"),
        (request() + request(), None, -32700, "one JSON object a line"),
        (b'"\xff"', None, -32700, "UTF-8"),
        (request(method="chat.send", params={"text": "\ud800"}), None, -32700, "surrogate"),
        (b"[" * 90_000, None, -32700, "nested"),
        (b'{"id":1e999}', None, -32700, "range"),
        (b'{"id":' + b"9" * 5000 + b"}", None, -32700, "range"),
        (b'{"id":NaN}', None, -32700, "JSON"),
        (b"1", None, -32600, "object"),
        (b"[]", None, -32600, "empty"),
        (request(id=True), None, -32600, '"id"'),
        (request(id=[1]), None, -32600, '"id"'),
        (request(jsonrpc="1.0"), 7, -32600, "2.0"),
        (request(method=None), 7, -32600, "method"),
        (request(params="K10"), 7, -32600, "params"),
        (request(params=0), 7, -32600, "params"),
        (request(method="game.mvoe"), 7, -32601, "game.mvoe"),
        (request(method="game.move"), 7, -32602, "move"),
        (request(method="game.move", params=["K10"]), 7, -32602, "by name"),
        (request(method="game.move", params={"move": 1}), 7, -32602, "$.move"),
        (request(method="game.move", params={"mvoe": ""}), 7, -32602, "takes move, id, ply"),
        (request(method="game.wait", params={"timeout": -1}), 7, -32602, "timeout"),
        (request(method="game.wait", params={"timeout": 10**400}), 7, -32602, "timeout"),
        (request(params={"do": "status"}), 7, -32602, "'do'"),
        (b" " * (MAX_REQUEST_BYTES + 1), None, -32000, "1 MiB"),
        (b"[" + b"1," * 10_000 + b"1]", None, -32000, "batch"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_fault_has_its_code_and_names_its_cause(line, id, code, cause):
    parsed = parse(line)
    reply = json.loads(jsonrpc.reply(parsed.id, parsed.action))
    assert (reply["id"], reply["error"]["code"]) == (id, code)
    assert cause in reply["error"]["message"]


def test_a_batch_is_judged_member_by_member():
    good, bad, nested = parse(b"[%b,1,[%b]]" % (request(), request()))
    assert good.action == methods.GetStatus()
    assert bad.action.name == nested.action.name == "invalid_request"


def test_a_megabyte_of_small_values_is_refused_before_it_is_built():
    line = b"[" + b"[]," * 340_000 + b"[]]"
    tracemalloc.start()
    parsed = parse(line)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert parsed.action.name == "too_large"
    assert peak < 100_000


def test_punctuation_in_text_is_not_counted_as_tokens():
    text = '[{,"\\' * 100_000
    assert parse(request(method="chat.send", params={"text": text})).action.text == text


def test_an_error_message_is_bounded_and_always_encodes():
    reply = json.loads(jsonrpc.reply(1, ApiError("storage_failed", "\udcff" * 5000)))
    assert reply["error"]["message"] == "?" * 1000


def test_byte_order_marks_line_ends_and_blank_lines_are_read_as_clean():
    lines = Lines()
    assert lines.feed(b"\xef\xbb\xbf1\r\n\r\n \t\n\xef\xbb\xbf\n2\n3") == [b"1", b"2"]
    assert lines.feed(b"") == [b"3"]


def test_the_limit_is_exact_and_the_rest_of_a_long_line_is_skipped():
    lines = Lines()
    longest = request().ljust(MAX_REQUEST_BYTES)
    assert lines.feed(longest + b"\r") == []
    assert parse(*lines.feed(b"\n")).action == methods.GetStatus()
    assert parse(*lines.feed(longest + b" " * 10)).action.name == "too_large"
    assert (lines.feed(longest * 2), lines.held) == ([], 0)
    assert lines.feed(b"x\nnext\n") == [b"next"]


@given(st.lists(st.sampled_from([b"\n", b"\r", b"a", b" ", b"\xef", b"\xbb\xbf", b"b\nc"])))
def test_lines_do_not_depend_on_how_the_stream_is_cut(pieces):
    cut, whole = Lines(), Lines()
    assert [line for piece in [*pieces, b""] for line in cut.feed(piece)] == [
        *whole.feed(b"".join(pieces)),
        *whole.feed(b""),
    ]


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)
fields = st.sampled_from([name for kind in methods.RESULTS for name in kind.__struct_fields__])
near_requests = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0"), "method": st.sampled_from(list(methods.METHODS))},
    optional={"id": values, "params": st.dictionaries(fields, values, max_size=2)},
)


@given(st.binary() | near_requests.map(lambda message: json.dumps(message).encode()))
def test_any_line_gives_a_method_or_a_fault_that_can_be_sent(line):
    parsed = parse(line)
    for one in parsed if isinstance(parsed, list) else [parsed]:
        assert isinstance(one.action, methods.Method | ApiError)
        reply = jsonrpc.reply(None if one.id is UNSET else one.id, one.action)
        assert b"\n" not in reply
        assert json.loads(reply)["jsonrpc"] == "2.0"
