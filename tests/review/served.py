"""A real review behind a real server, and tabs that show it."""

import threading
from contextlib import contextmanager

from playwright.sync_api import expect

from spacy_noisyner.review.server import Server, listen
from tests.marked import marked
from tests.review.support import wait_until, without_model

expect.set_options(timeout=30_000)


@contextmanager
def serving(review, port=0):
    with listen(review.folder, port) as listener:
        server = Server(review, listener)
        thread = threading.Thread(target=server.run_until_stopped)
        thread.start()
        try:
            wait_until(lambda: server.started)
            yield server
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def window(browser, width=1280, height=620):
    """Fails if a tab has a script error, breaks the page's policy, or asks another host."""
    context = browser.new_context(viewport={"width": width, "height": height})
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda m: "Failed to load" in m.text or faults.append(m.text))
    context.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    try:
        yield context
    finally:
        context.close()
    assert not faults


class Tab:
    def __init__(self, context, address):
        self.page = context.new_page()
        self.page.goto(address)
        expect(self.page.locator("#card")).to_have_attribute("aria-busy", "false")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            expect(self["#card"]).to_have_attribute("aria-busy", "false")

    def word(self, i):
        return self[f'#sentence [data-i="{i}"]']

    def drag(self, source, target):
        source.hover()
        self.page.mouse.down()
        target.hover()
        self.page.mouse.up()

    def shown(self):
        """The sentence, as `tests.corpus.support.shown` would write it."""
        return self["#sentence"].evaluate("""(sentence) => {
            const copy = sentence.cloneNode(true);
            for (const mark of copy.querySelectorAll("mark")) {
                const tag = mark.querySelector(".tag");
                tag.remove();
                mark.replaceWith(`[${mark.textContent}|${tag.textContent}]`);
            }
            return copy.textContent.trim();
        }""")


def answers(review):
    """Those in the store, oldest first, each as its entities' words and types."""
    return [
        [(" ".join(card.words[e.start : e.end]), e.label) for e in card.entities]
        for card in reversed(review.history())
        if card.answered
    ]


@contextmanager
def untrained(folder, texts, lang="en"):
    """With no encoder, a review suggests the original labels, and a test knows what to expect."""
    docs = [marked(text, lang) for text in texts]
    with without_model(docs, folder, lang=lang) as review:
        wait_until(lambda: review.status().error)
        yield review
