"""A seeded fault simulation of the real pipeline, on one thread and with fake models.

| Module    | Plays                                                                  |
| --------- | ---------------------------------------------------------------------- |
| `client`  | users who talk, edit, rewind and erase, over an unreliable network     |
| `process` | the writer: the embedded log, intake, the steps and the catalog        |
| `faults`  | crashes, failed writes, a full disk and failing models                 |
| `oracle`  | which turns there must be, worked out from the inbox alone             |
| `past`    | a format 1 folder, from which some runs start                          |
| `checks`  | what must hold                                                         |
| `world`   | the scheduler                                                          |
"""
