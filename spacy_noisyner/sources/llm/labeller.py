"""One model's answers: the kept ones, and those that it still has to be asked for."""

from collections.abc import Sequence

from tqdm.auto import tqdm

from .answers import Answer, Unanswered
from .endpoints import Endpoint, RequestSettings
from .prompt import Prompt
from .report import Tokens, Usage
from .store import AnswerStore
from .threads import run_each


class Labeller:
    def __init__(
        self, endpoint: Endpoint, prompt: Prompt, settings: RequestSettings, store: AnswerStore
    ) -> None:
        from .server import Server  # It needs the llm extra.

        self.model = endpoint.model
        self._prompt, self._settings, self._store = prompt, settings, store
        self._server = Server(endpoint, prompt, settings)
        self._unanswered: dict[str, Unanswered] = {}
        self._n_asked = self._n_cut_off = 0

    def close(self) -> None:
        self._server.close()

    def missing(self, texts: Sequence[str]) -> list[str]:
        return [text for text in texts if not (text in self._unanswered or self._kept(text))]

    def ask(self, texts: Sequence[str]) -> None:
        with tqdm(
            desc=self.model, total=len(texts), unit=" requests", delay=2, leave=False, disable=None
        ) as bar:

            def on_done() -> None:
                self._n_asked += 1
                counts = f"{self._n_cut_off:,} cut off, {len(self._unanswered):,} failed"
                bar.set_postfix_str(counts, refresh=False)
                bar.update()

            run_each(self._ask_one, texts, self._settings.concurrency, on_done)

    def answer(self, text: str) -> Answer | Unanswered:
        return self._kept(text) or self._unanswered[text]

    def usage(self, texts: Sequence[str], rest: Sequence[str] | None) -> Usage:
        """`texts` have been asked about. The cost of `rest` follows from theirs, by length."""
        received = self._server.received
        used = Tokens(
            self._n_asked,
            sum(answer.prompt_tokens for answer in received),
            sum(answer.answer_tokens for answer in received),
        )
        estimate = None if rest is None else self._estimate(texts, self.missing(rest))
        return Usage(self.model, used, len(texts) - self._n_asked, estimate)

    def _estimate(self, texts: Sequence[str], rest: Sequence[str]) -> Tokens:
        sample = {text: kept for text in texts if (kept := self._kept(text)) and kept.prompt_tokens}
        if not sample:
            return Tokens(len(rest), 0, 0)

        def scaled(tokens: int, overhead: int) -> int:
            sizes = [sum(overhead + len(text) for text in each) for each in (rest, sample)]
            return round(tokens * sizes[0] / sizes[1])

        return Tokens(
            len(rest),
            scaled(sum(x.prompt_tokens for x in sample.values()), self._prompt.characters),
            scaled(sum(x.answer_tokens for x in sample.values()), 0),
        )

    def _kept(self, text: str) -> Answer | None:
        answer = self._store.get(self._prompt.key(self.model, text))
        if answer and answer.is_cut_off and answer.max_tokens < self._settings.max_tokens:
            return None
        return answer

    def _ask_one(self, text: str) -> None:
        answer = self._server.ask(text)
        if isinstance(answer, Unanswered):
            self._unanswered[text] = answer
        else:
            self._store.keep(self._prompt.key(self.model, text), answer)
            self._n_cut_off += answer.is_cut_off
