"""The vocabulary. Commands and turns go into the inbox; these events come out.

| Module      | Events                                                                         |
| ----------- | ------------------------------------------------------------------------------ |
| `intake`    | TurnRecorded, TurnExpired, StreamSalted, InputRejected                         |
| `forming`   | TurnCompressed, TurnEmbedded, SegmentClosed, SummaryWritten, TopicNamed,       |
|             | MemoryFormed, MemoriesRead                                                     |
| `use`       | MemoriesRecalled, MemoriesReinforced, MemoryCorrected, MemoryForgotten,        |
|             | MemoryPinned, MemoryRestored                                                   |
| `sleep`     | MemorySplit, ConflictDecided, MemoriesMerged, MergeRejected, MemoriesReviewed, |
|             | DecayTicked, LayerChanged, MemoryFaded                                         |
| `operation` | FlushRequested, SleepRequested, RequestFinished, SettingsChanged, StepFailed,  |
|             | Rewound, ReviewReopened, Erased                                                |
"""
