"""Nothing is sent anywhere, and the models that are fetched are the ones that were tested."""

import os
import shutil
import subprocess
import sys
from typing import get_args

import huggingface_hub.constants
import pytest

from memreel import Models, Settings
from memreel.models import hub
from memreel.models.embedder import ONNX_COPIES
from memreel.models.telemetry import SWITCHES

WITH_EVERY_MODEL = """
import sys
calls = []
def refuse_the_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        calls.append(event)
        raise OSError("there is no network")
sys.addaudithook(refuse_the_network)

from memreel import Memory, Models
with Memory(sys.argv[1]) as memory:
    memory.add("I live in Lisbon.", "ana", at="2025-01-12")
    memory.add("I moved to Porto yesterday.", "ana", at="2025-05-25")
    assert not memory.sleep("ana").failures
    assert "Porto" in memory.context("Where do I live?", "ana").text
    assert memory.sql("select count(*) as n from turns") == [{"n": 2}]
models = Models(memory.settings)
assert models.nli.infer([("I keep bees.", "I keep bees.")])[0].entailment > 0.5
print(models.embedder.revision, models.scorer.revision, calls, "torch" in sys.modules)
"""


def environment(**variables):
    """A user's: ONNX Runtime keeps quiet by itself where it sees a CI's variables."""
    kept = {name: os.environ[name] for name in ("PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    return kept | {name: str(value) for name, value in variables.items()}


def without_a_network():
    """Where the system allows it. Python's hook does not see what a library does in C."""
    command = [shutil.which("unshare"), "--net", "--map-root-user"]
    allowed = command[0] and not subprocess.run([*command, "true"], capture_output=True).returncode
    return command if allowed else []


@pytest.mark.models
def test_cached_models_work_without_a_network_or_torch_and_leave_no_record(folder, tmp_path):
    models = Models(Settings())  # to fetch them
    models.embedder.embed_query("bees")
    models.scorer.keep(["bees"], 0.6)
    models.nli.infer([("bees", "bees")])
    models.tokens.count("bees")
    (home := tmp_path / "home").mkdir()
    # Without a PATH no GPU driver is found, for which torch would be imported.
    variables = environment(
        HOME=home, TMPDIR=home, PATH="", HF_HUB_CACHE=huggingface_hub.constants.HF_HUB_CACHE
    )
    command = [*without_a_network(), sys.executable, "-c", WITH_EVERY_MODEL, folder]
    printed = subprocess.check_output(command, env=variables, text=True)
    assert printed.split()[-2:] == ["[]", "False"]
    assert list(home.rglob("*")) == []


@pytest.mark.parametrize("module", ["memreel.store.memory", "memreel.models.hub"])
@pytest.mark.parametrize("chosen", SWITCHES)
def test_telemetry_is_switched_off_unless_the_user_chose(module, chosen):
    code = f"import os, {module}; print(*map(os.environ.get, {SWITCHES}))"
    variables = environment(**{chosen: "0"})
    printed = subprocess.check_output([sys.executable, "-c", code], env=variables, text=True)
    assert printed.split() == ["0" if name == chosen else "1" for name in SWITCHES]


@pytest.mark.parametrize("preset", get_args(Settings.model_fields["preset"].annotation))
def test_a_presets_models_stay_the_same_when_the_hub_has_newer_ones(preset, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, revision=None: str(revision))
    s = Settings.load(preset=preset)
    embedder = ONNX_COPIES.get(s.embedding.model, s.embedding.model)
    for model in {embedder, s.compression.model, s.conflicts.nli_model, *s.search.tokenizers}:
        cache, newer = tmp_path / f"models--{model.replace('/', '--')}", "f" * 40
        for path in (cache / "refs/main", cache / "snapshots" / newer / "config.json"):
            path.parent.mkdir(parents=True)
            path.write_text(newer)
        assert hub.fetch(model, "config.json").name == hub.COMMITS[model]
        assert hub.pretrained(lambda _, **asked: asked["revision"], model) == hub.COMMITS[model]
