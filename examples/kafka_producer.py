"""Publish turns from a service that knows nothing of memreel but `docs/turn.schema.json`.

python examples/kafka_producer.py localhost:9092 memreel.turns
"""

import argparse
import json

from kafka import KafkaProducer

# With ids of its own, a producer may send a turn again whenever it is in doubt.
TURNS = [
    {"user_id": "ben", "id": "order-17/1", "role": "user", "content": "I am allergic to peanuts."},
    {"user_id": "ben", "id": "order-17/2", "role": "assistant", "content": "No satay, then."},
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Publish two turns.")
    parser.add_argument("servers", nargs="?", default="localhost:9092")
    parser.add_argument("topic", nargs="?", default="memreel.turns")
    arguments = parser.parse_args()
    with KafkaProducer(bootstrap_servers=arguments.servers, acks="all") as producer:
        for turn in TURNS:
            # The key keeps one user's turns in order.
            key, value = turn["user_id"].encode(), json.dumps(turn).encode()
            stored = producer.send(arguments.topic, value, key).get(timeout=30)
            print(f"{turn['id']} is at {stored.partition}:{stored.offset}")
