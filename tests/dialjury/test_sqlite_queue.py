from multiprocessing import get_context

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
