"""Embedders other than the presets': hosted ones, ONNX folders, and their scale."""

import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from memreel import Memory, Models, Settings
from memreel.errors import InvalidInput, ModelFailed
from memreel.interfaces.inspector.sight import sight_of_recall
from memreel.models import embedder as local
from memreel.models.centring import MARK
from memreel.reading import corpus
from tests.fakes import FakeEmbedder, FakeNli, FakeScorer, FakeTokens
from tests.kafka.support import holding
from tests.scripted_llm import ScriptedLlm, Status

KEY = "sk-very-secret"
FACTS = ["My sister teaches violin.", "The boiler leaks upstairs.", "We sail around Corsica."]
BAGS = FakeEmbedder(dimensions=255)


def crowded(text):
    """As with E5, any two texts have a cosine of 0.8 or more."""
    return np.append(BAGS.embed_query(text), 2.0)


def vectors(request):
    data = [
        {"index": n, "embedding": crowded(t).tolist()} for n, t in enumerate(request.body["input"])
    ]
    return Status(200, body=json.dumps({"data": data[::-1]}))


def opened(folder, embedder=None, **embedding):
    settings = Settings.load(embedding=embedding)
    fakes = {"scorer": FakeScorer(), "nli": FakeNli(), "tokens": FakeTokens()}
    return Memory(folder, settings, models=Models(settings, embedder=embedder, **fakes))


@pytest.fixture(autouse=True)
def few_sentences_and_a_cache_of_its_own(tmp_path, monkeypatch):
    """Heads are fitted for each new embedder. Later tests must not get these poor ones."""
    monkeypatch.setattr("memreel.reading.reader._readers", {})
    few = corpus.examples()[::25]
    monkeypatch.setattr(corpus, "examples", lambda: few)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_a_hosted_embedder_is_held_to_the_usual_thresholds(folder, tmp_path):
    def relevances(memory):
        memory.add(FACTS, "ana")
        assert memory.sleep().fused == 0
        return {hit.text: hit.relevance for hit in memory.search("Which boiler leaks?", "ana")}

    with opened(tmp_path / "uncrowded", BAGS) as uncrowded:
        usual = relevances(uncrowded)
    with ScriptedLlm(then=vectors) as server, opened(folder, **server.settings, api_key=KEY) as m:
        assert relevances(m) == pytest.approx(usual, abs=0.1)
        assert m.context("Explain photosynthesis", "ana").hits == ()
        logged = "".join(event.model_dump_json() for event in m.events("ana"))
    assert {(r.path, r.headers["authorization"]) for r in server.requests} == {
        ("/v1/embeddings", f"Bearer {KEY}")
    }
    assert max(len(request.body["input"]) for request in server.requests) == 64
    assert server.base_url not in logged
    assert holding(folder, KEY) == []


def test_reprocess_moves_a_store_to_a_hosted_embedder(memory, tmp_path):
    memory.add(FACTS, "ana")
    memory.flush()
    with ScriptedLlm(then=vectors) as server:
        settings = Settings.load(embedding=server.settings)
        fakes = Models(settings, scorer=FakeScorer(), nli=FakeNli())
        memory.reprocess(tmp_path / "new", settings, models=fakes)
        with opened(tmp_path / "new", **server.settings) as moved:
            assert moved.search("violin", "ana")[0].text == FACTS[0]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Status(401), r"embedding\.api_key"),
        (Status(413), r"embedding\.max_characters"),
        (Status(200, body='{"data": []}'), "a vector for each text"),
        (Status(200, body='{"data": [{"embedding": [0, 0]}]}'), "a vector for each text"),
        (Status(200, body="<html>"), "a vector for each text"),
    ],
)
def test_an_endpoints_fault_names_the_setting(reply, cause):
    with ScriptedLlm(reply) as server, pytest.raises(ModelFailed, match=cause):
        Models(Settings.load(embedding=server.settings)).embedder.embed_query("bees")


def test_a_key_without_an_endpoint_is_refused():
    with pytest.raises(InvalidInput, match="api_key needs base_url"):
        Settings.load(embedding={"model": "text-embedding-3-small", "api_key": KEY})


def test_users_whom_the_first_release_embedded_go_on_uncentred(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "_sentence_transformer", lambda _: lambda ts: [*map(crowded, ts)])
    embedding = {"model": str(tmp_path)}
    as_released = local.SentenceEmbedder(Settings.load(embedding=embedding).embedding)
    with opened(folder, as_released, **embedding) as memory:
        memory.add(FACTS[0], "ana")
        memory.flush()
    with opened(folder, **embedding) as memory:
        for user in ("ana", "bo"):
            memory.add(FACTS[1], user)
            memory.sleep(user)
            [hit] = memory.search("boiler", user, 1)
            [recall] = memory.recalls(user, compare=False)
            again = sight_of_recall(memory._node, user, recall.seq, None)
            assert [one.id for one in again.context.hits] == [hit.id]
            assert memory.correct(hit.id, "The boiler is mended.", user).text.endswith("mended.")
        by = {
            u: {e.data.by for e in memory.events(u, types=["TurnEmbedded"])} for u in ("ana", "bo")
        }
    assert by == {"ana": {str(tmp_path)}, "bo": {f"{tmp_path}{MARK}"}}


@pytest.mark.parametrize(
    ("config", "pooling", "expected"),
    [
        (None, "auto", [1, 1]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "auto", [1, 0]),
        ({"pooling_mode": "lasttoken", "include_prompt": True}, "auto", [0, 1]),
        (None, "cls", [1, 0]),
    ],
)
def test_an_onnx_folder_is_pooled_in_its_own_way(tmp_path, config, pooling, expected):
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, None, 2])],
        [numpy_helper.from_array(np.eye(2, dtype=np.float32), "table")],
    )
    network = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    (tmp_path / "model.onnx").write_bytes(network.SerializeToString())
    tokenizer = Tokenizer(models.WordLevel({"first": 0, "last": 1}, "first"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    if config:
        (tmp_path / "1_Pooling").mkdir()
        (tmp_path / "1_Pooling/config.json").write_text(json.dumps(config))
    settings = Settings.load(embedding={"model": str(tmp_path), "pooling": pooling})
    vector = local.SentenceEmbedder(settings.embedding).embed_query("first last")
    assert vector == pytest.approx(expected / np.linalg.norm(expected))


@pytest.mark.models
@pytest.mark.torch
def test_e5_finds_unrelated_texts_unrelated():
    prefixes = {"query_prefix": "query: ", "text_prefix": "passage: "}
    e5 = Models(Settings.load(embedding={"model": "intfloat/e5-small-v2"} | prefixes)).embedder
    texts = e5.embed(FACTS)
    assert np.triu(texts @ texts.T, 1).max() < 0.3
    violin, *others = texts @ e5.embed_query("Who gives violin lessons?")
    assert violin > 0.3 > max(others)
