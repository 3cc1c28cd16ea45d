"""Members who keep writing in the background, and remember what was acknowledged."""

import threading
import time
from collections import Counter
from contextlib import contextmanager
from itertools import count

from tests.support.client import unique
from tests.support.waiting import eventually


class Writers:
    def __init__(self):
        self.comments = []
        self.statuses = Counter()
        self.errors = []
        self.stopping = threading.Event()

    def run(self, client, post):
        try:
            for turn in count():
                if self.stopping.is_set():
                    return
                reply = client.post(f"/v1/posts/{post['id']}/comments", json={"body": unique("words")})
                self.statuses[reply.status_code] += 1
                if reply.is_success:
                    self.comments.append(reply.json())
                    client.put(f"/v1/things/{post['id']}/vote", json={"direction": turn % 3 - 1})
                time.sleep(0.005)
        except Exception as error:
            self.errors.append(error)

    def wait_for(self, status, more):
        goal = self.statuses[status] + more
        eventually(lambda: self.statuses[status] >= goal, 60)


@contextmanager
def writing(clients, post):
    writers = Writers()
    threads = [threading.Thread(target=writers.run, args=(client, post)) for client in clients]
    for thread in threads:
        thread.start()
    try:
        writers.wait_for(201, 10)
        yield writers
    finally:
        writers.stopping.set()
        for thread in threads:
            thread.join()
    assert not writers.errors
