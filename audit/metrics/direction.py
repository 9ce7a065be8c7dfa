"""Which way a metric runs, where only its name is known."""

import re

_ERRORS = {"loss", "error", "wer", "cer", "rmse", "mse", "mae", "brier", "perplexity", "ppl"}
_ERRORS |= {"hd", "hausdorff"}
_MERITS = {"neg", "negative", "acc", "accuracy"}
_SUFFIXES = {"score", "scorer", "rate"}


def names_an_error(name: str, *, last_word: bool = False) -> bool:
    """Whether lower is better, as for `test_loss` or `WER`.

    A scorer is named more freely than a metric, so only its `last_word` tells: `abs_error` is an
    error, and `error_handling` is not.
    """
    words = [word for word in re.findall("[a-z]+", name.lower()) if word not in _SUFFIXES]
    return not _ERRORS.isdisjoint(words[-1:] if last_word else words) and _MERITS.isdisjoint(words)
