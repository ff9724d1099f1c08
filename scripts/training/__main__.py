"""Trains the small models, on the sentences in memreel/reading/corpus and on nothing else.

    python -m scripts.training heads         # the heads and the judge: a few minutes
    python -m scripts.training referee       # the NLI model's adapter: half an hour
    python -m scripts.training multilingual  # the same for that preset's: an hour
    python -m scripts.training wants         # what reads a message: a few minutes
    python -m scripts.training student       # the compressor's student: a few minutes

Each writes its weights into the package. They need memreel[train].
"""

import argparse
from functools import partial

from safetensors.numpy import save_file

from memreel import Models, Settings
from memreel.models.nli import ADAPTERS
from memreel.models.protocols import Embedder
from memreel.models.student import WEIGHTS as STUDENT
from memreel.reading import corpus


def presets_embedders() -> dict[str, Embedder]:
    presets = (Settings.load(preset=preset) for preset in ("default", "multilingual"))
    return {s.embedding.model.rpartition("/")[2]: Models(s).embedder for s in presets}


def train_heads() -> None:
    from scripts.training import heads

    heads.train(presets_embedders())


def train_wants() -> None:
    from scripts.training import wants

    wants.train(presets_embedders())


def train_referee(preset: str, *, frozen_layers: int, epochs: int) -> None:
    from scripts.training import adapter

    model = Settings.load(preset=preset).conflicts.nli_model
    tensors = adapter.train(model, corpus.lines(), frozen_layers=frozen_layers, epochs=epochs)
    save_file(tensors, ADAPTERS[model])


def train_student() -> None:
    from scripts.training import student

    teacher = Models(Settings.load(compression={"compressor": "memreel"})).scorer
    save_file(student.train([line.text for line in corpus.lines()], teacher), STUDENT)


def main() -> None:
    parts = {
        "heads": train_heads,
        "referee": partial(train_referee, "default", frozen_layers=2, epochs=3),
        "multilingual": partial(train_referee, "multilingual", frozen_layers=4, epochs=2),
        "wants": train_wants,
        "student": train_student,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()
