"""What the Kafka tests share: plain clients that go around memreel, and workers to run."""

import json
import shutil
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from memreel import Memory, Settings
from memreel.log import open_log
from memreel.log.kafka.cluster import parse_url
from tests.broker import unavailable
from tests.fakes import fake_models
from tests.logs import eventually

ROOT = Path(__file__).parents[2]


class Site:
    """One store on the broker. Each thing opened here has a mirror of its own, like a machine."""

    def __init__(self, url, folders, stack):
        self.url, self._folders, self._stack = url, folders, stack
        self.servers, self.prefix = parse_url(url)
        self.turns, self.events = f"{self.prefix}.turns", f"{self.prefix}.events"
        self.admin = stack.enter_context(KafkaAdminClient(bootstrap_servers=self.servers))

    def settings(self, **kafka):
        kafka = {"cache": self._folders.mktemp("mirror"), "timeout_s": 60} | kafka
        return Settings.load(kafka=kafka, worker={"pickup_timeout_s": 120})

    def log(self, **kafka):
        return self._stack.enter_context(closing(open_log(self.url, self.settings(**kafka))))

    def writer(self, log):
        return self._stack.enter_context(closing(log.writer()))

    def memory(self, models=None, **kafka):
        memory = Memory(self.url, self.settings(**kafka), models=models or fake_models())
        return self._stack.enter_context(memory)

    def worker(self, models=None, **kafka):
        return self._stack.enter_context(working(self.memory(models, **kafka)))

    def process(self, *arguments, **options):
        process = subprocess.Popen([sys.executable, *arguments], cwd=ROOT, text=True, **options)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def send(self, topic, *values, partition=0, key=b"raw", **options):
        with KafkaProducer(bootstrap_servers=self.servers, **options) as producer:
            for future in [producer.send(topic, v, key, partition=partition) for v in values]:
                future.get(60)

    def kcat(self, turns):
        """Keyed by user, with librdkafka's own partitioner."""
        if not shutil.which("kcat"):
            unavailable("this test needs kcat, which is not on the PATH")
        lines = "".join(f"{turn['user_id']}|{json.dumps(turn)}\n" for turn in turns)
        command = ["kcat", "-P", "-b", self.servers, "-t", self.turns, "-K", "|"]
        subprocess.run(command, input=lines, text=True, check=True, timeout=60)

    def raw(self, topic):
        """All that a consumer can see of a topic, aborted records included."""
        [described] = self.admin.describe_topics([topic])
        partitions = [TopicPartition(topic, n) for n in range(len(described["partitions"]))]
        options = {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 10}
        with KafkaConsumer(bootstrap_servers=self.servers, **options) as consumer:
            consumer.assign(partitions)
            ends, records = consumer.end_offsets(partitions), []
            while any(consumer.position(partition) < ends[partition] for partition in partitions):
                records += (record for batch in consumer.poll(50).values() for record in batch)
        return records

    def delete_topics(self):
        names = [name for name in self.admin.list_topics() if name.startswith(self.prefix)]
        self.admin.delete_topics(names)
        eventually(lambda: set(names).isdisjoint(self.admin.list_topics()))


@contextmanager
def working(memory):
    stop = threading.Event()
    thread = threading.Thread(target=memory.work, args=[stop])
    thread.start()
    try:
        yield memory
    finally:
        stop.set()
        thread.join()


def recorded(memory, user_id):
    """The ids of a user's turns, in the order of the log."""
    events = memory.events(user_id, types=["TurnRecorded"])
    return [event.data.id for event in events if event.data]


def holding(folder, marker):
    """The files under a folder that hold the marker. A broker may delete one as it is read."""
    found = []
    for path in folder.glob("**/*.*"):
        try:
            found += [path] if path.is_file() and marker.encode() in path.read_bytes() else []
        except FileNotFoundError:
            continue
    return found
