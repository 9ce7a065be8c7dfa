"""Real models in a real container, against the `lm_eval` command given the labelled files."""

import json
import shutil

import pytest
import yaml

from harness.config.project import Project
from harness.items.datasets import load_splits
from harness.ledger.consultation import entrants

GPT2, SMOL = "distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "Question: {{ question }}\nAnswer:"
NUMBER = {"label": r"#### (.+)", "prediction": r"-?\d[\d,]*"}
# Text that lm-eval would render, evaluate or take for a column's name, given the chance.
AWKWARD = [
    {
        "question": "What is {{ 7 * 7 }} {% raise %}?",
        "choices": ["{{ x", "[1]", "None"],
        "answer": 2,
    },
    {"question": "!function os.system", "choices": ["question", "answer", "0"], "answer": 1},
]


@pytest.fixture(scope="module")
def sets(items):
    mmlu = [
        {key: row[key] for key in ("question", "choices", "answer")}
        for row in items("mmlu_test.jsonl.gz", 100, 144)
    ]
    sums = items("gsm8k_test.jsonl", 0, 12), items("gsm8k_train.jsonl.gz", 0, 20)
    choose = mmlu[:24] + AWKWARD, mmlu[24:]
    return {"choose": choose, "few": (mmlu[:6], mmlu[24:]), "write": sums}


@pytest.fixture(scope="module")
def by_hand(lm_eval, sets, tmp_path_factory):
    """Each task's logged samples, from one run of the command."""

    def run(model, tasks, flags=""):
        folder = tmp_path_factory.mktemp("by-hand")
        for name, (data, shots) in tasks.items():
            files = {}
            for split, rows in zip(("test", "train"), sets[data], strict=True):
                (folder / f"{data}-{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))
                files[split] = f"/benchvet/input/{data}-{split}.jsonl"
            task = {"task": name, "dataset_path": "json", "dataset_kwargs": {"data_files": files}}
            task |= {"test_split": "test", "training_split": "train", "num_fewshot": shots}
            task |= {"doc_to_text": QUESTION, "doc_to_target": "answer"}
            if data != "write":
                task |= {"output_type": "multiple_choice", "doc_to_choice": "choices"}
            else:
                task["generation_kwargs"] = {"until": ["Question:"], "max_gen_toks": 8}
            (folder / f"{name}.yaml").write_text(yaml.safe_dump(task))
        paths = ",".join(f"$BENCHVET_INPUT/{name}.yaml" for name in tasks)
        command = (
            f"lm_eval --model hf --model_args pretrained=$MODEL{flags} --device cpu "
            f"--tasks {paths} --log_samples --output_path logs && grep -H ^ logs/*/sampl* >$OUT"
        )
        samples = {name: [] for name in tasks}
        for line in lm_eval.by_hand(model, command, folder).read_text().split("\n")[:-1]:
            file, _, sample = line.partition(".jsonl:")
            samples[file.split("samples_")[1].split("_")[0]].append(json.loads(sample))
        return samples

    return run


@pytest.fixture(scope="module")
def plain(by_hand):
    return by_hand(GPT2, {"zero": ("choose", 0), "few": ("write", 2)})


def stored(lab):
    project = Project.open(lab.root / "benchmarks.yaml")
    [entrant] = entrants(project, "b", load_splits(project.benchmark("b")))
    return list(entrant.answers["test"][0].values)


def likeliest(sample, *, normalize=False):
    pairs = zip(sample["filtered_resps"], sample["doc"]["choices"], strict=True)
    scores = [float(given[0]) / (len(text) if normalize else 1) for given, text in pairs]
    return scores.index(max(scores))


def test_a_named_model_chooses_as_lm_eval_does(ready_lab, sets, plain, cli):
    ready_lab.configure(sets["choose"][0], prompt={"text": QUESTION, "choices": "choices"})
    outcome = cli("audit", "--model", GPT2, "--benchmark", "b", "--json")
    report, samples = outcome.json, plain["zero"]
    assert stored(ready_lab) == [str(likeliest(sample)) for sample in samples]
    assert report["score"]["value"] == pytest.approx(sum(s["acc"] for s in samples) / len(samples))
    assert outcome.status == 0 and report["run"]["isolated"] and report["run"]["repeat_identical"]
    assert len(report["manifest"]["config"]["revision"]) == 40
    assert "unpinned-dependencies" not in {finding["code"] for finding in report["findings"]}


def test_examples_are_those_that_lm_eval_draws_and_no_match_scores_zero(
    ready_lab, sets, plain, cli
):
    prompt = {"text": QUESTION, "until": "Question:", "max_tokens": 8, "shots": 2}
    strict = NUMBER | {"prediction": r"#### (\d+)"}
    ready_lab.configure(*sets["write"], metric="exact_match", extract=strict, prompt=prompt)
    report = cli("audit", ready_lab.submit(GPT2, claim="0.00"), "--json").json
    assert stored(ready_lab) == [sample["filtered_resps"][0] for sample in plain["few"]]
    assert len(set(stored(ready_lab))) > 6
    assert report["score"]["value"] == 0
    assert report["claims"]["reproduction"]["status"] == "supported"


def test_a_chat_model_with_examples_and_lettered_labels(ready_lab, sets, by_hand, cli):
    flags = ",dtype=float32 --apply_chat_template"
    samples = by_hand(SMOL, {"chat": ("few", 1)}, flags)["chat"]
    lettered = ([row | {"answer": "ABCD"[row["answer"]]} for row in rows] for rows in sets["few"])
    prompt = {"text": QUESTION, "choices": "choices", "shots": 1, "normalize": True}
    ready_lab.configure(*lettered, prompt=prompt)
    entry = ready_lab.submit({"name": SMOL, "chat": True, "dtype": "float32"})
    report = cli("audit", entry, "--json").json
    assert stored(ready_lab) == ["ABCD"[likeliest(one, normalize=True)] for one in samples]
    right = sum(sample["acc_norm"] for sample in samples)
    assert report["score"]["value"] == pytest.approx(right / len(samples))
    assert report["submission"]["about"] == {"shots": "1", "chat_template": "yes"}


def test_check_runs_a_folders_own_code_once_allowed(ready_lab, sets, cli):
    entry = ready_lab.submit("weights")
    [snapshot] = ready_lab.root.glob(".benchvet/cache/models/*distilgpt2/snapshots/*")
    folder = shutil.copytree(snapshot, entry / "weights")
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = {"AutoModelForCausalLM": "own.Own"}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(
        "from transformers import GPT2LMHeadModel\n"
        "print('its own code ran')\n"
        "class Own(GPT2LMHeadModel): pass\n"
    )
    keys = {"prompt": {"text": QUESTION, "choices": "choices", "shots": 5}}
    test, train = sets["choose"][0], sets["choose"][1][:5]
    ready_lab.configure(test, train, **keys)
    refused = cli("check", entry)
    assert refused.status == 1 and "containers.trust_remote_code" in refused.stdout
    ready_lab.configure(test, train, **keys, containers={"trust_remote_code": True})
    tried = cli("check", entry, "--json").json
    assert tried["passed"] and (tried["n"], tried["missing"]) == (1, 0)
    assert "its own code ran" in tried["run"]["log"]
