import logging
import os
import re

from teled.daemon.service import logs


def test_an_unread_pipe_costs_lines_and_blocks_nothing():
    def log(text):
        handler.handle(logging.makeLogRecord({"msg": text}))

    reading, writing = os.pipe()
    handler = logs.BackgroundHandler(writing)
    total = 3 * logs.MAX_WAITING_LINES
    for _ in range(total):
        log("x" * 200)
    handler.flush()
    with open(reading) as pipe:  # noqa: PTH123
        lines = [pipe.readline() for _ in range(logs.MAX_WAITING_LINES)]
        log("the end")
        lines += iter(pipe.readline, "the end\n")
    os.close(writing)
    dropped = [int(note[0]) for line in lines if (note := re.match(r"\d+(?= lines)", line))]
    assert dropped
    assert len(lines) - len(dropped) + sum(dropped) == total
