"""The Kafka log. `docs/kafka.md` says what it guarantees.

| Module        | Its job                                                   |
| ------------- | --------------------------------------------------------- |
| `cluster`     | the URL, the clients, and a time limit on every call      |
| `topics`      | the three topics: making them, and refusing harmful ones  |
| `reader`      | reading a range of a partition                            |
| `mirror`      | the local journal of the partitions that were asked about |
| `follower`    | bringing the mirror up to the brokers                     |
| `horizon`     | following them, so that a search need not ask             |
| `guests`      | mirroring single users, without their partition           |
| `precedence`  | letting those users go before whole partitions            |
| `use`         | who is using which part of the mirror                     |
| `sharing`     | which server owns what, and dropping what others own      |
| `publisher`   | sending to the inbox                                      |
| `lease`       | one partition's transactions                              |
| `writer`      | the consumer group that shares the partitions out         |
| `log`         | all of these, as a `Log`                                  |
"""

from memreel.log.kafka.log import KafkaLog

__all__ = ["KafkaLog"]
