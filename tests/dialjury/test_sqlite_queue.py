import sqlite3
from contextlib import closing
from multiprocessing import get_context
from queue import Empty

import pytest
from kombu import Connection

import dialjury.celery  # noqa: F401  It puts our transport in the place of Kombu's.

N_PROCESSES = 6


def send(url, barrier):
    with Connection(url) as connection:
        barrier.wait()
        connection.SimpleQueue("jobs").put("hello")


def test_processes_that_start_together_share_one_new_queue(tmp_path):
    context = get_context("fork")
    for attempt in range(5):
        url = f"sqla+sqlite:///{tmp_path}/{attempt}.sqlite3?timeout=30"
        barrier = context.Barrier(N_PROCESSES)
        processes = [context.Process(target=send, args=(url, barrier)) for _ in range(N_PROCESSES)]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        assert [process.exitcode for process in processes] == [0] * N_PROCESSES
        with Connection(url) as connection:
            assert connection.SimpleQueue("jobs").qsize() == N_PROCESSES


def test_a_message_waits_while_the_queue_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr("dialjury.sqlite_queue.REST_SECONDS", 0)
    path = tmp_path / "queue.sqlite3"
    with Connection(f"sqla+sqlite:///{path}") as connection:
        queue = connection.SimpleQueue("jobs", no_ack=True)
        queue.put("hello")
        queue.channel._database.execute("PRAGMA query_only = ON")
        with pytest.raises(Empty):
            queue.get_nowait()
        queue.channel._database.execute("PRAGMA query_only = OFF")
        assert queue.get_nowait().payload == "hello"
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT * FROM kombu_message").fetchall() == []
