import pytest


def test_a_log_that_dropped_an_errored_item_is_recomputed(cli, codes, data):
    done = cli("audit", data / "logs/inspect/toy_one_error.json", "--json")
    assert (done.json["submission"]["claim"]["score"], done.json["score"]["value"]) == (0.5, 0.375)
    assert "log-mismatch" in codes(done.json)
    assert done.json["claims"]["reproduction"]["status"] == "not_supported"


def test_a_log_of_part_of_a_run_is_not_called_a_false_claim(cli, codes, data):
    done = cli("audit", data / "logs/lm_eval", "--task", "math_perturbed_full", "--json")
    assert done.status == 0 and "incomplete-run" in codes(done.json)
    assert done.json["claims"]["reproduction"]["status"] == "inconclusive"


def test_logs_with_several_tasks_list_them(cli, data):
    done = cli("audit", data / "logs/lm_eval")
    assert done.status == 2
    assert all(word in done.stderr for word in ("toy_gen", "toy_mc", "--task"))


def test_the_leader_of_a_results_table_is_audited_against_its_board(cli, data, tmp_path):
    report = cli("audit", data / "boards/swebench_verified.csv.gz", "--json").json
    assert report["score"]["value"] == pytest.approx(0.788)
    assert (report["reuse"]["consultations"], report["reuse"]["board_consultations"]) == (1, 123)
    assert report["saturation"]["unsolved_items"] == 37
    assert not (tmp_path / ".benchvet").exists()
