"""The models, behind small protocols. Nothing heavy is imported or loaded before a first call."""

from collections.abc import Iterable
from copy import copy
from typing import TYPE_CHECKING

from memreel.forking import cached_property
from memreel.settings import Settings
from memreel.settings.sensory import Compression

if TYPE_CHECKING:
    from memreel.models.protocols import Embedder, Llm, Nli, Scorer
    from memreel.models.reranker import Reranker
    from memreel.models.tokens import Tokenizers


class Models:
    """The models that `settings` name. Pass one of your own to use it in its place.

    Each attribute is a light handle, and the weights behind it are shared by the whole process.
    So two threads that race to an attribute lose nothing.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        embedder: "Embedder | None" = None,
        scorer: "Scorer | None" = None,
        nli: "Nli | None" = None,
        llm: "Llm | None" = None,
        tokens: "Tokenizers | None" = None,
        reranker: "Reranker | None" = None,
        referee: "Nli | None" = None,
    ) -> None:
        self._settings = settings
        self._embeds_locally = embedder is None and not settings.embedding.is_hosted
        self._uncentred: Models | None = None
        given = {
            "embedder": embedder,
            "scorer": scorer,
            "nli": nli,
            "llm": llm,
            "tokens": tokens,
            "reranker": reranker,
        }
        vars(self).update({name: model for name, model in given.items() if model is not None})
        if nli is not None or referee is not None:  # the default is no use beside another NLI model
            vars(self)["referee"] = referee

    @cached_property
    def embedder(self) -> "Embedder":
        from memreel.models.embedder import embedder_for

        return embedder_for(self._settings.embedding)

    def matching(self, vectors: Iterable[tuple[str, int] | None]) -> "Models":
        """For streams whose `State.vectors` are these. The first release centred no embedder, and
        the users that it embedded go on as they began."""
        if not self._embeds_locally:
            return self
        embedder = self.embedder  # first, so that no fork splits the imports
        from memreel.models.centring import MARK, Centred
        from memreel.models.embedder import SentenceEmbedder

        if not isinstance(embedder, Centred):
            return self
        if all(revision.endswith(MARK) for revision, _ in filter(None, vectors)):
            return self
        if self._uncentred is None:
            uncentred = copy(self)
            as_released = self._settings.embedding.model_copy(update={"pooling": "mean"})
            vars(uncentred)["embedder"] = SentenceEmbedder(as_released)
            self._uncentred = uncentred
        return self._uncentred

    @cached_property
    def scorer(self) -> "Scorer":
        compression, rules = self._settings.compression, self._settings.segmentation
        needs_attention = rules.attention and (rules.rule == "lightmem" or not rules.similarity)
        return scorer_for(compression, is_needed=needs_attention or self.llm is not None)

    @cached_property
    def nli(self) -> "Nli":
        from memreel.models.nli import CrossEncoderNli

        return CrossEncoderNli(self._settings.conflicts)

    @cached_property
    def referee(self) -> "Nli | None":
        """A preset's NLI model, retrained so that a contradiction means an update."""
        from memreel.models.nli import ADAPTERS, CrossEncoderNli

        adapter = ADAPTERS.get(self._settings.conflicts.nli_model)
        return CrossEncoderNli(self._settings.conflicts, adapter) if adapter else None

    @cached_property
    def llm(self) -> "Llm | None":
        if not self._settings.llm.model:
            return None
        from memreel.models.llm import OpenAiLlm

        return OpenAiLlm(self._settings.llm)

    @cached_property
    def tokens(self) -> "Tokenizers":
        from memreel.models.tokens import Tokenizers

        return Tokenizers(self._settings)

    @cached_property
    def reranker(self) -> "Reranker | None":
        if not (name := self._settings.search.reranker):
            return None
        from memreel.models.reranker import Reranker

        return Reranker(name)


def scorer_for(settings: Compression, *, is_needed: bool = True) -> "Scorer":
    """`is_needed`: whether anything depends on the real model's choices."""
    from memreel.models.lingua_package import PackageScorer
    from memreel.models.scorer import LinguaScorer
    from memreel.models.student import Student

    usual = Compression()
    is_chosen = (settings.model, settings.precision) != (usual.model, usual.precision)
    if settings.compressor == "student" or (
        settings.compressor == "auto" and not (is_needed or is_chosen)
    ):
        return Student()
    return (PackageScorer if settings.compressor == "llmlingua" else LinguaScorer)(settings)
