import random

from audit.contamination.batch import Batch
from audit.contamination.items import Item, ItemSet
from audit.contamination.rules import Rules


def applied(texts, documents):
    rules = Rules([ItemSet("quiz", tuple(Item("", (text,)) for text in texts))])
    return rules, rules.verdicts(rules.seen(Batch.of_text(documents)), 0.5)


def grams(words, n):
    return [tuple(words[i : i + n]) for i in range(len(words) - n + 1)]


def test_word_rules_agree_with_their_plain_definitions():
    rng = random.Random(0)
    items = [[f"w{rng.randrange(500)}" for _ in range(rng.randint(11, 40))] for _ in range(150)]
    items += [["two", "words"], ["never", "seen"]]
    documents = [item[rng.randrange(5) : rng.randint(5, 45)] for item in items[:150]] + [items[150]]
    rules, verdicts = applied(map(" ".join, items), list(map(" ".join, documents)))
    (n,) = rules.gpt3_n
    assert n == sorted(map(len, items))[7]
    seen = {gram for size in (2, 8, n) for words in documents for gram in grams(words, size)}
    for words, verdict in zip(items, verdicts, strict=True):
        hits = [gram in seen for gram in grams(words, 8)]
        inside = {i + k for i, hit in enumerate(hits) if hit for k in range(8)}
        assert verdict.gpt3 == any(gram in seen for gram in grams(words, min(n, len(words))))
        assert verdict.palm == (bool(hits) and sum(hits) / len(hits) >= 0.7)
        assert verdict.llama3_share == round(len(inside) / len(words), 4)
        assert verdict.llama3 == (len(inside) > len(words) / 2)
    assert len({(v.gpt3, v.palm, v.llama3) for v in verdicts}) >= 4


def test_gpt4_ignores_spaces_and_symbols_but_not_letters():
    long = "The quartermaster counted every barrel of salted herring twice before the long voyage"
    texts = [long, "Short one?", long.replace("e", "a"), "Short two?", "?"]
    _, verdicts = applied(texts, ["-".join(long), "A Sho rt, one!", "Short", "two"])
    assert [verdict.gpt4 for verdict in verdicts] == [True, True, False, False, False]
