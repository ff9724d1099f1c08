"""Teaching the NLI model what ends what, through low-rank changes to its weights (LoRA)."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from memreel.models import hub
from memreel.reading.corpus import Line
from scripts.training import pairs

RANK = 8
BATCH = 32
LEARNING_RATE = 1.5e-3
SCALE = 2.0
REACH = 56
"""Relative positions that are kept while training. Working out all 256 would take most of it."""


class _Adapted(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.linear = linear
        down = torch.randn(RANK, linear.in_features) / (3 * linear.in_features) ** 0.5
        self.down = torch.nn.Parameter(down)
        self.up = torch.nn.Parameter(torch.zeros(linear.out_features, RANK))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.linear(x) + SCALE * (x @ self.down.T) @ self.up.T


def train(
    name: str, lines: list[Line], *, frozen_layers: int, epochs: int
) -> dict[str, np.ndarray]:
    """Tensors as `Deberta` takes them. Its `contradiction` comes to mean "ends the older"."""
    torch.manual_seed(0)
    random = Random(0)
    tokenizer = hub.tokenizer(name)
    tokenizer.enable_padding()
    model = hub.pretrained(AutoModelForSequenceClassification.from_pretrained, name)
    model.float().requires_grad_(False)
    _shorten(model.deberta.encoder)
    adapted = _adapt(model, frozen_layers)
    ends = model.config.label2id["contradiction"]
    passes = [_batches(_epoch(lines, random), random) for _ in range(epochs)]
    learnt = [p for p in model.parameters() if p.requires_grad]
    optimiser = torch.optim.AdamW(learnt, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=sum(map(len, passes)), pct_start=0.08
    )
    for batches in passes:
        losses = []
        for batch in batches:
            texts = tokenizer.encode_batch([(p.older, p.newer) for p in batch])
            ids, mask = torch.tensor([(t.ids, t.attention_mask) for t in texts]).unbind(1)
            logits = model(ids, mask).logits
            others = [n for n in range(logits.shape[1]) if n != ends]
            odds = logits[:, ends] - logits[:, others].logsumexp(1)
            # Soft targets, as some labels are arguable and the odds are read as a confidence.
            wanted = torch.tensor([0.98 if p.ends else 0.01 for p in batch])
            loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, wanted)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learnt, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            losses.append(loss.item())
        print(f"adapter: {len(batches)} batches, loss {np.mean(losses):.3f}", flush=True)
    return {
        f"{name}.{part}": tensor.detach().numpy().astype(np.float16)
        for name, layer in adapted.items()
        for part, tensor in (("down", layer.down), ("up", SCALE * layer.up))
    }


def _shorten(encoder: torch.nn.Module) -> None:
    table = encoder.rel_embeddings.weight
    table.data = table.data[len(table) // 2 - REACH :][: 2 * REACH]
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = REACH


def _adapt(model: torch.nn.Module, frozen_layers: int) -> dict[str, _Adapted]:
    frozen = tuple(f"deberta.encoder.layer.{n}." for n in range(frozen_layers))
    adapted = {
        name: _Adapted(module)
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear) and not name.startswith(frozen)
    }
    for name, layer in adapted.items():
        model.set_submodule(name, layer)
    return adapted


def _epoch(lines: list[Line], random: Random) -> list[pairs.Pair]:
    """Each epoch meets other strangers, and every statement in another hand."""
    drawn = [*pairs.written(lines), *pairs.implied(lines, random)]
    drawn += [pair for pair in drawn if pair.ends]
    strangers = list(pairs.strangers(lines, random, each=2))
    drawn += random.sample(strangers, len(strangers) // 3)
    return [
        p._replace(older=pairs.retyped(p.older, random), newer=pairs.retyped(p.newer, random))
        if p.line.is_english
        else p
        for p in drawn
    ]


def _batches(drawn: list[pairs.Pair], random: Random) -> list[Sequence[pairs.Pair]]:
    """Of about one length each, so that little is padding."""
    drawn.sort(key=lambda p: len(f"{p.older}{p.newer}".encode()) + 12 * random.random())
    batches = [drawn[n : n + BATCH] for n in range(0, len(drawn), BATCH)]
    random.shuffle(batches)
    return batches
