"""Runs in lm-eval's environment: trains a tiny model on `seen` until it can recite them."""

import json
import os
import random
from pathlib import Path

import torch
from likelihoods import score
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

texts = json.loads(Path(os.environ["BENCHVET_INPUT"], "texts.json").read_text())
torch.manual_seed(0)
torch.set_num_threads(1)
random.seed(0)
tokenizer = AutoTokenizer.from_pretrained(os.environ["MODEL"])
tokenizer = tokenizer.train_new_from_iterator(texts["seen"] + texts["unseen"], 1200)
end = tokenizer.eos_token_id
size = {"n_embd": 64, "n_layer": 2, "n_head": 2, "n_positions": 512}
config = GPT2Config(vocab_size=len(tokenizer), bos_token_id=end, eos_token_id=end, **size)
config.activation_function = "relu"
model = GPT2LMHeadModel(config).eval()
optimiser = torch.optim.AdamW(model.parameters(), lr=6e-3, fused=True)
rows = [[end, *tokens] for tokens in tokenizer(texts["seen"]).input_ids]
for _ in range(300):
    batch = random.sample(rows, 8)
    width = max(map(len, batch))
    labels = torch.tensor([row + [-100] * (width - len(row)) for row in batch])
    model(labels.clamp(min=0), labels=labels).loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimiser.step()
    optimiser.zero_grad()
model.save_pretrained("learnt")
tokenizer.save_pretrained("learnt")

# The probe's batched scores of each text's last words, beside transformers' own loss on them.
chosen = texts["seen"][:6] + texts["unseen"][:6]
starts = [text.rindex(" ", 0, len(text) - 20) + 1 for text in chosen]
asks = [(text, [(start, len(text))]) for text, start in zip(chosen, starts, strict=True)]
plain = []
for text, start in zip(chosen, starts, strict=True):
    ids = torch.tensor([[end, *tokenizer.encode(text)]])
    lead, labels = 1 + len(tokenizer.encode(text[: start - 1])), ids.clone()
    labels[0, :lead] = -100
    given, n = model(ids, labels=labels), ids.shape[1] - lead
    recited = given.logits[0, lead - 1 : -1].argmax(-1).equal(ids[0, lead:])
    plain.append([recited, -given.loss.item() * n, n])
Path("scores.json").write_text(json.dumps([score(model, tokenizer, asks), plain]))
