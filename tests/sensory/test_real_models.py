import random

import numpy as np
import pytest

from benchmarks.compressor import agreement, word_pieces_for_tiktoken
from memreel import Memory, Settings
from memreel.errors import ModelUnavailable
from memreel.models import hub, scorer_for
from memreel.models.embedder import SentenceEmbedder
from memreel.settings.sensory import Compression, Embedding

pytestmark = pytest.mark.models

CHAT = [
    "I finally got the beehive set up on the roof last weekend, and the bees seem to be happy.",
    "That's lovely! How much honey do you think the hive will give you in its first year?",
    "Not much, the bees need most of the honey to get the colony through the winter.",
    "Then leave the hive alone until spring, and feed the bees some syrup if it runs low.",
    "By the way, I still have to file my tax return and I can't find the forms anywhere.",
    "You can download the tax forms, or just file the whole return online before the deadline.",
    "Do you think that I could deduct my home office from my income tax this year?",
    "Yes, if you work there on most days you can claim it as a deduction on your tax return.",
]
MESSAGES = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(CHAT)]
ODD = ["", " ", "\0", "a\0b [SEP] c [CLS]", "<|endoftext|>", "🎉🎉🎉", "我不吃花生"]


@pytest.fixture(scope="module")
def package():
    scorer, before = scorer_for(Compression(compressor="llmlingua")), random.getstate()
    with word_pieces_for_tiktoken():
        scorer.keep([], 0.6)
    assert random.getstate() == before
    return scorer


@pytest.mark.torch
def test_our_pass_keeps_the_words_that_the_llmlingua_package_keeps(package):
    texts = CHAT[::2]
    reference = package.keep(texts, 0.6)
    assert scorer_for(Compression(precision="float32")).keep(texts, 0.6) == reference
    assert agreement(texts, scorer_for(Compression()).keep(texts, 0.6), reference) >= 0.93


@pytest.mark.torch
def test_the_package_is_shielded_from_the_texts_that_it_raises_on(package):
    assert package.keep(["", "🎉🎉", "[SEP]"], 0.6) == [[], [(0, 2)], [(0, 5)]]


@pytest.mark.torch
def test_attention_from_queries_and_keys_is_what_transformers_computes():
    import torch
    from transformers import AutoModel

    model = Compression().model
    tokenizer = hub.tokenizer(model)
    ids = [tokenizer.encode(text, add_special_tokens=False).ids for text in CHAT[2:5]]
    opening, closing = tokenizer.encode("").ids
    network = hub.pretrained(AutoModel.from_pretrained, model, attn_implementation="eager")
    with torch.inference_mode():
        whole = torch.tensor([[opening, *ids[0], *ids[1], *ids[2], closing]])
        layers = torch.cat(network(whole, output_attentions=True).attentions[8:])
    second, third = 1 + len(ids[0]), 1 + len(ids[0]) + len(ids[1])
    paid = layers[:, :, third:-1, 1:third]
    expected = (paid[..., second - 1 :].sum(-1) / paid.sum(-1)).mean().item()
    for precision, tolerance in (("float32", 0.001), ("auto", 0.02)):
        shares = scorer_for(Compression(precision=precision)).attention(CHAT[2:5], joint=True)
        assert shares[2] == pytest.approx([1 - expected, expected, 0], abs=tolerance)


def test_a_text_scores_the_same_alone_in_company_and_after_a_restart():
    warm, cold = scorer_for(Compression()), scorer_for(Compression())
    together = warm.keep(CHAT[:4] + ODD, 0.6)
    assert together == [warm.keep([text], 0.6)[0] for text in CHAT[:4] + ODD]
    assert (warm.attention(CHAT[:4], joint=False) == cold.attention(CHAT[:4], joint=False)).all()


def test_a_text_longer_than_the_models_window_is_read_to_its_end():
    text = " ".join(CHAT * 4)
    [kept] = scorer_for(Compression()).keep([text], 0.6)
    assert kept[-1][1] > len(text) - 20


def test_a_vector_is_a_unit_vector_whatever_its_batch():
    embedder = SentenceEmbedder(Embedding())
    vectors = embedder.embed(CHAT + ODD)
    assert (vectors == [embedder.embed_query(text) for text in CHAT + ODD]).all()
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert embedder.embed([]).shape == (0, 384)


@pytest.mark.torch
def test_the_onnx_embedder_agrees_with_sentence_transformers_on_a_local_folder(tmp_path):
    from sentence_transformers import SentenceTransformer

    hub.pretrained(SentenceTransformer, Embedding().model).save(str(tmp_path))
    original = SentenceEmbedder(Embedding(model=str(tmp_path))).embed(CHAT)
    assert np.vecdot(original, SentenceEmbedder(Embedding()).embed(CHAT)).min() > 0.97


@pytest.mark.torch
def test_the_multilingual_preset_matches_across_languages():
    embedder = SentenceEmbedder(Settings.load(preset="multilingual").embedding)
    cosines = embedder.embed(CHAT[::4]) @ embedder.embed_query("Где мои налоговые формы?")
    assert cosines[1] > cosines[0] + 0.3


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_chat_is_compressed_and_cut_where_its_topic_changes(folder, preset):
    with Memory(folder, preset=preset) as memory:
        memory.add(MESSAGES, "ana")
        memory.flush("ana")
        events = list(memory.events("ana"))
    sizes = [e.data for e in events if e.type == "TurnCompressed"]
    assert 0.5 < sum(s.tokens_after for s in sizes) / sum(s.tokens_before for s in sizes) < 0.75
    assert [len(e.data.turns) for e in events if e.type == "SegmentClosed"] == [4, 4]


@pytest.mark.parametrize("off", ["compression", "segmentation"])
def test_turns_are_found_with_a_stage_off(folder, off):
    with Memory(folder, **{off: {"enabled": False}}) as memory:
        memory.add(MESSAGES, "ana")
        memory.flush("ana")
        assert "beehive" in memory.search("What is on top of the house?", "ana")[0].text


def test_odd_texts_and_a_pasted_document_pass_without_a_failure(folder):
    texts = [text for text in ODD if text.strip()] + ["An essay. " * 20_000, CHAT[0]]
    with Memory(folder) as memory:
        memory.add(texts, "ana")
        memory.flush("ana")
        types = [event.type for event in memory.events("ana")]
        assert (types.count("TurnCompressed"), types.count("StepFailed")) == (len(texts), 0)
        assert "beehive" in memory.search("bees", "ana")[0].text


@pytest.mark.parametrize("joint", [False, True])
def test_odd_texts_get_finite_attention(joint):
    scorer = scorer_for(Compression())
    assert np.isfinite(scorer.attention(ODD, joint=joint)).all()
    assert not scorer.attention(["", "\0"], joint=joint).any()


@pytest.mark.parametrize("kind", ["scorer", pytest.param("embedder", marks=pytest.mark.torch)])
def test_a_missing_model_is_named_in_one_sentence(tmp_path, kind):
    calls = {
        "scorer": lambda: scorer_for(Compression(model=str(tmp_path))).keep(["bees"], 0.6),
        "embedder": lambda: SentenceEmbedder(Embedding(model=str(tmp_path))).embed_query("bees"),
    }
    with pytest.raises(ModelUnavailable) as refusal:
        calls[kind]()
    assert str(refusal.value).startswith(f"cannot load the model {tmp_path} (")
    assert "\n" not in str(refusal.value)
