import json
import unicodedata

import pytest

from audit.contamination.batch import Batch
from audit.contamination.kernel.tokeniser import tokenise, tokens_of


def words(text):
    batch = Batch.of([text if isinstance(text, bytes) else text.encode()], [0])
    tokens, _ = tokenise(batch)
    return [batch.decode(*span) for span in zip(tokens.starts, tokens.ends, strict=True)]


def same(one, other):
    return tokens_of([one])[0].tolist() == tokens_of([other])[0].tolist()


@pytest.mark.parametrize(
    ("plain", "dressed"),
    [
        ("janet s ducks lay 16 eggs", "JANET’S  ducks—lay\u00a0１６ eggs?!"),
        ("creme brulee strasse", "Crème Bru\u0302le\u0301e STRAßE"),
        ("internationalisation of", "ÍNTER\u00adNATIONALISATIÓN of"),
        ("office", "oﬃce"),
        (
            "an example of internationalisation",
            "an exam-\nple of inter- \r\n  nationali\u00ad\nsation",
        ),
        ("1234 and 1234567 and 123456", "1,234 and 1,234,567 and 1,23,456"),
        ("1 23 and 1 2345 and 3 day a b", "1,23 and 1,2345 and 3-\nday A-\nB"),
        ("كتاب علي مدرسه", "کتـــاب علی مدرسة"),
        ("oeuvre lodz soren", "œuvre Łódź Søren"),
        ("जमीन हंसी", "ज़मीन हँसी"),
        ("അവന്\u200d", "അവൻ"),
        ("ねこ 日本人", "ネコ ⽇本⼈"),
        ("м'яч", "мʼяч"),
        ("σοφος привет ırmak", "ΣΟΦΌΣ ПРИВЕТ IRMAK"),
        ("كتب 42", "كَتَبَ ٤٢"),
        ("ガス", "ｶﾞｽ"),
        ("오리가 알을 낳는다", unicodedata.normalize("NFD", "오리가 알을 낳는다")),
        ("鸭子 𠮷 café Two eggs", json.dumps("鸭子 𠮷 café\nTwo eggs")),
        ("two eggs a day", '<p class="q x">two <b>eggs</b><br/>a&nbsp;day</p>'),
        ("cafe s a", "caf&eacute;&#39;s &amp; &#x41;"),
        ("see the page now", "**see** [the page](https://example.org/a_b) `now`"),
        ("half is 1 2 of 3 4", r"\textbf{half} is $\frac{1}{2}$ of $3 \times 4$"),
    ],
)
def test_dress_does_not_change_the_tokens(plain, dressed):
    assert same(plain, dressed)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("16 eggs", "17 eggs"),
        ("كتب", "درس"),
        ("कल", "काल"),
        (r"\sin x", r"\cos x"),
        ("鸭", "鸡"),
        ("알", "아"),
        ("가나", "간아"),
    ],
)
def test_different_text_stays_different(one, other):
    assert not same(one, other)


def test_scripts_without_spaces_give_a_token_a_character():
    assert words("下16颗蛋。たべ ไข") == ["下", "16", "颗", "蛋", "た", "べ", "ไ", "ข"]


@pytest.mark.parametrize(
    "text", ["if a<b and the item is here c>d", '<img alt="so the item is here to be found">']
)
def test_what_only_looks_like_markup_hides_nothing(text):
    assert "the item is here" in " ".join(words(text))
