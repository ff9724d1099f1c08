"""Trains what reads statements, on the sentences in memreel/reading/corpus and on nothing else.

    python -m scripts.training heads      # the heads and the judge: a few minutes
    python -m scripts.training referee    # the NLI model's adapter: a quarter of an hour

Each writes its weights into the package. They need memreel[train].
"""

import argparse

from safetensors.numpy import save_file

from memreel import Models, Settings
from memreel.models.nli import ADAPTER
from memreel.reading import corpus


def train_heads() -> None:
    from scripts.training import heads

    presets = (Settings.load(preset=preset) for preset in ("default", "multilingual"))
    heads.train({s.embedding.model.rpartition("/")[2]: Models(s).embedder for s in presets})


def train_referee() -> None:
    from scripts.training import adapter

    save_file(adapter.train(corpus.lines()), ADAPTER)


def main() -> None:
    parts = {"heads": train_heads, "referee": train_referee}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()
