"""Filler text whose words are spread as a language's are, so that a search index of it is true to life."""

from random import Random

from hubbub.features.demo.zipf import Zipf

_COMMON = """
    the be to of and a in that have it for not on with he as you do at this but his by from they we her she
    or an will my all there their what so up out if about who which me when can no just him into your some
    them than then now only its over after how our because any these most is was are been has had were
"""
COMMON_WORDS = _COMMON.split()
_ONSETS = "b bl br c ch cl cr d dr f fl fr g gl gr h j k l m n p pl pr r s sh sk sl sp st t th tr v w"
_VOWELS = "a e i o u a e i o ai ea ee oo ou"
_ENDINGS = "b ck d ft g l ld m mp n nd nt p r rd rn sh st t th"
SENTENCE_WORDS = (3, 14)
SENTENCES_A_PARAGRAPH = 4


def vocabulary(rng: Random, size: int) -> list[str]:
    """Most used first: English's commonest words, and then made-up ones that grow longer."""
    onsets, vowels, endings = _ONSETS.split(), _VOWELS.split(), _ENDINGS.split()
    words = dict.fromkeys(COMMON_WORDS)
    while len(words) < size:
        syllables = 1 + (len(words) > 400) + (len(words) > 8000 and rng.random() < 0.4)
        stem = "".join(rng.choice(onsets) + rng.choice(vowels) for _ in range(syllables))
        words[stem + rng.choice(endings)] = None
    return list(words)


class Prose:
    """Puts texts together from a stock of sentences, which is many times quicker than word by word."""

    def __init__(self, rng: Random, *, words: int, sentences: int) -> None:
        self._rng = rng
        self.vocabulary = vocabulary(rng, words)
        self._words = Zipf(rng, self.vocabulary, flatten=1)
        self._sentences = [f"{self.line(*SENTENCE_WORDS)}." for _ in range(sentences)]
        self._sentence_length = sum(map(len, self._sentences)) / sentences + 1

    def line(self, fewest_words: int, most_words: int) -> str:
        return " ".join(self._words.draw(self._rng.randint(fewest_words, most_words))).capitalize()

    def body(self, mean_characters: int) -> tuple[str, str]:
        """Markdown and its HTML. It is plain paragraphs, which need no parser."""
        more = self._rng.expovariate(1 / (mean_characters / self._sentence_length - 1))
        chosen = self._rng.choices(self._sentences, k=1 + round(more))
        paragraphs = [
            " ".join(chosen[start : start + SENTENCES_A_PARAGRAPH])
            for start in range(0, len(chosen), SENTENCES_A_PARAGRAPH)
        ]
        return "\n\n".join(paragraphs), "\n".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
