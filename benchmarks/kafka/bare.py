"""The peer: kafka-python copies one topic to another in transactions, and does nothing else."""

import sys

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata


def copy(servers: str, source: str, destination: str, group: str) -> None:
    """With a worker's batch sizes and back-off, each of which is quicker than the default."""
    consumer = KafkaConsumer(
        source,
        bootstrap_servers=servers,
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        max_poll_records=1000,
        metrics_enabled=False,
    )
    producer = KafkaProducer(
        bootstrap_servers=servers,
        transactional_id=group,
        batch_size=256 * 1024,
        linger_ms=1,
        retry_backoff_ms=5,
        metrics_enabled=False,
    )
    producer.init_transactions()
    while True:
        if polled := consumer.poll(1000):
            producer.begin_transaction()
            for partition, records in polled.items():
                for record in records:
                    producer.send(destination, record.value, record.key, None, partition.partition)
            ends = {p: OffsetAndMetadata(got[-1].offset + 1, "", -1) for p, got in polled.items()}
            producer.send_offsets_to_transaction(ends, group)
            producer.commit_transaction()


if __name__ == "__main__":
    copy(*sys.argv[1:])
