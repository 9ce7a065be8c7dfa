"""A script for lm-eval's environment: scores stretches of the texts in `asks.jsonl`.

One pass over a text scores all its stretches, where lm-eval would make a pass for each.
"""

import json
import os
import sys
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

WINDOW = 1024
BATCH_TOKENS = 512

Encoded = tuple[list[int], list[int]]
"""A text's tokens, and the places of those that are scored."""


def load(folder: Path, settings: dict[str, Any]) -> tuple[Any, Any]:
    code = {"trust_remote_code": settings["trust_remote_code"]}
    config = AutoConfig.from_pretrained(folder, **code)
    masked = any(name.endswith("MaskedLM") for name in config.architectures or ())
    if masked or getattr(config, "is_encoder_decoder", False):
        sys.exit("These tests need a model that continues text, and this is of another kind.")
    if settings["gpus"] and not torch.cuda.is_available():
        sys.exit(f"`gpus` is set, and PyTorch {torch.__version__} finds none.")
    placed = {"device_map": "auto"} if settings["gpus"] else {}
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=settings["dtype"], **code, **placed)
    return model.eval(), AutoTokenizer.from_pretrained(folder, **code)


def encode(tokenizer: Any, text: str, spans: list[list[int]], window: int) -> Encoded:
    """A token that straddles a stretch's edge is scored, as the space before a word is."""

    def tokens(part: str) -> list[int]:
        return list(tokenizer.encode(part, add_special_tokens=False, split_special_tokens=True))

    def shared(part: str) -> int:
        return sum(takewhile(bool, map(eq, tokens(part), whole)))

    whole, places = tokens(text), set()
    for start, end in spans:
        first = shared(text[:start].rstrip(" "))
        places |= set(range(first, min(max(len(tokens(text[:end])), first + 1), len(whole))))
    cut = max(0, len(whole) + 1 - window)
    opener = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    return [opener, *whole[cut:]], [place - cut + 1 for place in sorted(places) if place >= cut]


def batches(encoded: list[Encoded]) -> Iterator[list[int]]:
    batch: list[int] = []
    for at in sorted(range(len(encoded)), key=lambda at: len(encoded[at][0])):
        if batch and (len(batch) + 1) * len(encoded[at][0]) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


def score_batch(model: Any, batch: list[Encoded]) -> Iterator[list[object]]:
    """Padding comes last, where a causal model's earlier tokens cannot see it."""
    width = max(len(tokens) for tokens, _ in batch)
    padded = [tokens + tokens[:1] * (width - len(tokens)) for tokens, _ in batch]
    ids = torch.tensor(padded, device=model.device)
    rows = [row for row, (_, places) in enumerate(batch) for _ in places]
    before = [place - 1 for _, places in batch for place in places]
    # Most of a small model's work is its last layer, and only these places need it.
    with model.get_output_embeddings().register_forward_pre_hook(
        lambda _, given: given[0][rows, before][None]
    ):
        logits = model(ids, use_cache=False).logits[0].float()
    wanted = ids[:, 1:][rows, before].to(logits.device)
    sizes = [len(places) for _, places in batch]
    likelihoods = -torch.nn.functional.cross_entropy(logits, wanted, reduction="none")
    greedy = logits.argmax(-1) == wanted
    for own, first in zip(likelihoods.split(sizes), greedy.split(sizes), strict=True):
        yield [bool(len(own) and first.all()), own.sum().item(), len(own)]


def score(model: Any, tokenizer: Any, asks: list[Any]) -> list[list[object]]:
    """For each: whether greedy decoding gives it, its log-likelihood, and its number of tokens."""
    window = min(getattr(model.config, "max_position_embeddings", None) or WINDOW, WINDOW)
    encoded = [encode(tokenizer, text, spans, window) for text, spans in asks]
    replies: dict[int, list[object]] = {}
    with torch.inference_mode():
        for batch in batches(encoded):
            replies.update(zip(batch, score_batch(model, [encoded[i] for i in batch]), strict=True))
    return [replies[at] for at in range(len(asks))]


def main() -> None:
    with Path(os.environ["BENCHVET_INPUT"], "asks.jsonl").open() as lines:
        settings, *asks = map(json.loads, lines)
    model, tokenizer = load(Path(os.environ["BENCHVET_ASSETS"], "model"), settings)
    replies = score(model, tokenizer, asks)
    Path(os.environ["BENCHVET_OUTPUT"], "replies.json").write_text(json.dumps(replies))


if __name__ == "__main__":
    main()
