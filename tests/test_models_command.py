"""`memreel models`, and that adding and searching need only the embedder."""

import hashlib
import json
import threading

import huggingface_hub.constants
import pytest
from tokenizers import Tokenizer, models
from typer.testing import CliRunner

from memreel import Memory
from memreel.interfaces.cli import app
from memreel.models import inventory
from tests.fakes import FakeScorer, fake_models

COMMIT = "c" * 40


def run(*arguments):
    result = CliRunner().invoke(app, ["models", *arguments, "--json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """An empty cache, and a hub that has a tokenizer under any name."""
    body, asked = Tokenizer(models.WordLevel({"a": 0}, "a")).to_str().encode(), []

    def download(model, filename, revision):
        asked.append(model)
        cache = tmp_path / f"models--{model.replace('/', '--')}"
        blob, link = (
            cache / hashlib.sha256(body).hexdigest(),
            cache / "snapshots" / COMMIT / filename,
        )
        for path in (link, cache / "refs/main"):
            path.parent.mkdir(parents=True, exist_ok=True)
        (cache / "refs/main").write_text(COMMIT)
        blob.write_bytes(body)
        link.symlink_to(blob)
        return link

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return asked


def test_listing_and_checking_download_nothing(downloads):
    status, listed = run()
    assert (status, {one["state"] for one in listed}) == (0, {"missing"})
    assert {"embedding", "conflicts"} < {one["purpose"] for one in listed}
    assert (run("check")[0], downloads) == (1, [])


@pytest.mark.parametrize(
    ("variable", "value", "is_listed"),
    [
        ("MEMREEL_PRESET", "default", False),
        ("MEMREEL_PRESET", "paper", True),
        ("MEMREEL_LLM__MODEL", "big", True),
        ("MEMREEL_COMPRESSION__COMPRESSOR", "memreel", True),
    ],
)
def test_llmlingua_is_listed_only_where_it_would_run(
    downloads, monkeypatch, variable, value, is_listed
):
    monkeypatch.setenv(variable, value)
    assert any("llmlingua" in one["model"] for one in run()[1]) == is_listed


def test_a_fetched_model_works_until_its_file_is_damaged(downloads):
    need = inventory.Need("some/tokenizer", "counting", ("tokenizer.json",), lambda: None)
    assert need.tried(download=True).state == need.tried(download=False).state == "works"
    assert downloads == ["some/tokenizer"]
    inventory.hub.held("some/tokenizer", "tokenizer.json").write_text("{}")
    assert "is damaged" in need.tried(download=False).fault


@pytest.mark.models
@pytest.mark.slow
def test_what_fetch_brings_passes_the_check():
    for action in ("fetch", "check"):
        status, stock = run(action)
        assert (status, {one["state"] for one in stock}) == (0, {"works"})


def test_adding_and_searching_go_on_while_the_other_models_load(folder):
    asked, loaded = threading.Event(), threading.Event()

    class Loading(FakeScorer):
        def keep(self, texts, rate):
            asked.set()
            loaded.wait()
            return super().keep(texts, rate)

    models = fake_models(scorer=Loading())
    with Memory(folder, models=models, compression={"batch_turns": 1}) as memory:
        try:
            memory.add("I keep bees.", "ana")
            assert asked.wait(60)
            memory.add("My sister plays the cello.", "ana")
            assert "cello" in memory.context("sister cello", "ana").text
        finally:
            loaded.set()
