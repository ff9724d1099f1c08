"""Trains the small models, on the sentences in memreel/reading/corpus and on nothing else.

    python -m scripts.training heads      # the heads and the judge: a few minutes
    python -m scripts.training referee    # the NLI model's adapter: a quarter of an hour
    python -m scripts.training wants      # what reads a message: a few minutes
    python -m scripts.training student    # the compressor's student: a few minutes

Each writes its weights into the package. They need memreel[train].
"""

import argparse

from safetensors.numpy import save_file

from memreel import Models, Settings
from memreel.models.nli import ADAPTER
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


def train_referee() -> None:
    from scripts.training import adapter

    save_file(adapter.train(corpus.lines()), ADAPTER)


def train_student() -> None:
    from scripts.training import student

    teacher = Models(Settings.load(compression={"compressor": "memreel"})).scorer
    save_file(student.train([line.text for line in corpus.lines()], teacher), STUDENT)


def main() -> None:
    parts = {
        "heads": train_heads,
        "referee": train_referee,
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
