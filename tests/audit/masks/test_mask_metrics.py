"""The metrics of masks against MedPy, surface-distance and figures worked out by hand."""

import math

import numpy as np
import pytest
import surface_distance
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import sampled_from
from medpy.metric import binary as medpy
from scipy.ndimage import gaussian_filter

from audit.data import Split
from audit.findings import Notes
from audit.masks.mask import MaskError, decode, dense, encode, no_mask
from audit.masks.rule import MaskClass, MaskRule
from audit.masks.turned import note_turned
from audit.metrics.masks import MEASURES
from audit.metrics.predictions import Predictions
from audit.metrics.rule import LabelError, Rule
from audit.metrics.scored import constant_score, score

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:surface_distance")
GRIDS = [((60, 70), (0.5, 1.25)), ((24, 28, 14), (0.8, 0.8, 2.5))]


def blobs(shape, seed):
    """Two classes with ragged edges, some of which touch the image's border, and a second try."""
    rng = np.random.default_rng(seed)
    first, noise = (gaussian_filter(rng.normal(size=shape), 3) for _ in range(2))
    return [np.digitize(one, np.quantile(one, [0.7, 0.9])) for one in (first, first + noise / 2)]


def scored(metric, truths, answers, spacing=None, **terms):
    labels = tuple(encode(np.array(truth), spacing=spacing) for truth in truths)
    texts = (a if a is None or isinstance(a, str) else encode(np.array(a)) for a in answers)
    return score(Rule(metric, masks=MaskRule(**terms)), labels, Predictions(tuple(texts)))


def box(top=2, left=2, value=1):
    mask = np.zeros((30, 40), int)
    mask[top : top + 6, left : left + 6] = value
    return mask


NOTHING = box(value=0)


@settings(max_examples=40, deadline=None)
@given(arrays(int, array_shapes(min_dims=2, max_dims=3), elements=sampled_from([0, 1, 2, 2035])))
def test_the_text_holds_every_voxel(voxels):
    mask = decode(encode(voxels))
    again = sum((value * dense(mask.edges([value]), mask.shape) for value in mask.runs), voxels * 0)
    assert (again == voxels).all()
    assert encode(np.asfortranarray(voxels, float)) == encode(voxels)


def test_the_stored_form_does_not_change():
    voxels = np.zeros((300, 400), np.uint8)
    voxels[1:3, 2:5], voxels[299, 398:] = 1, 7
    stored = "mask/1 300x400 RA 0.5x2 1=pAYGCQA= 7=/NIOBA=="
    assert encode(voxels, "RA", (0.5, 2.0)) == stored
    assert decode(stored).edges([1, 7]).tolist() == [402, 405, 802, 805, 119998, 120000]


@pytest.mark.parametrize("value", [0.5, -1, np.nan, np.inf])
def test_only_whole_numbers_are_classes(value):
    with pytest.raises(MaskError, match="not classes"):
        encode(np.array([[0, value], [1, 1]]))


@pytest.mark.parametrize(("shape", "spacing"), GRIDS)
@pytest.mark.parametrize("seed", range(2))
def test_each_metric_agrees_with_a_library(shape, spacing, seed):
    truth, answer = blobs(shape, seed)

    def ours(metric, **terms):
        return pytest.approx(scored(metric, [truth], [answer], spacing, **terms).value)

    def theirs(oracle):
        return np.mean([oracle(answer == value, truth == value) for value in (1, 2)])

    def each_way(a, b):
        directed = vars(medpy)["__surface_distances"]
        return directed(a, b, spacing), directed(b, a, spacing)

    def elements(a, b):
        return surface_distance.compute_surface_distances(b, a, spacing)

    assert ours("dice") == theirs(medpy.dc)
    assert ours("iou") == theirs(medpy.jc)
    assert ours("hd95", surface="pooled") == theirs(lambda a, b: medpy.hd95(a, b, spacing))
    assert ours("hd95") == theirs(lambda *ab: max(np.percentile(d, 95) for d in each_way(*ab)))
    within = theirs(lambda *ab: np.mean(np.concatenate(each_way(*ab)) <= 1.7))
    assert ours("surface_dice", tolerance=1.7) == within
    assert ours("hd95", surface="area") == theirs(
        lambda *ab: surface_distance.compute_robust_hausdorff(elements(*ab), 95)
    )
    assert ours("surface_dice", surface="area", tolerance=1.7) == theirs(
        lambda *ab: surface_distance.compute_surface_dice_at_tolerance(elements(*ab), 1.7)
    )


@pytest.mark.parametrize("surface", ["voxels", "pooled", "area"])
def test_a_shifted_box_is_as_far_as_its_shift_along_that_axis(surface):
    down, across = (
        scored("hd95", [box()], [moved], (0.5, 3), surface=surface).value
        for moved in (box(top=4), box(left=4))
    )
    assert (down, across) == (1, 6)
    within = scored("surface_dice", [box()], [box(5)], (0.1, 1), surface=surface, tolerance=0.3)
    assert within.value == 1


@pytest.mark.parametrize(
    ("terms", "dice", "hd95"),
    [
        ({}, [1, 0, 0, 0, 0], [0, 50, 50, 50, 50]),
        ({"if_absent": "worst"}, [0, 0, 0, 0, 0], [50] * 5),
        ({"if_missing": "empty"}, [1, 0, 0, 1, 0], [0, 50, 50, 0, 50]),
        ({"if_absent": "skip", "max_distance": 374}, [1, 0, 0, 0, 0], [0, 374, 374, 374, 374]),
    ],
)
def test_empty_and_missing_masks_drop_no_case(terms, dice, hd95):
    truths = [NOTHING, NOTHING, box(), NOTHING, box()]
    answers = [NOTHING, box(), NOTHING, None, no_mask("is damaged")]
    for metric, expected in {"dice": dice, "surface_dice": dice, "hd95": hd95}.items():
        run = scored(metric, truths, answers, **terms)
        assert (run.item_scores.tolist(), run.n, run.missing) == (expected, 5, 2)


def test_an_absent_class_is_credited_or_left_out():
    truths, answers = [box(), box(value=2)], [box(top=5), box(value=2)]
    assert scored("dice", truths, answers).item_scores.tolist() == [0.75, 1]
    assert scored("dice", truths, answers, if_absent="skip").item_scores.tolist() == [0.5, 1]


@pytest.mark.parametrize("metric", MEASURES)
@pytest.mark.parametrize("terms", [{}, {"if_absent": "skip"}, {"max_distance": 3}])
def test_withholding_a_mask_never_helps(metric, terms):
    truths, far = [box(), box(value=2)], box(22, 32) + box(value=2)
    given, kept = (scored(metric, truths, [one, truths[1]], **terms) for one in (far, None))
    assert (kept.value - given.value) * (1 if given.higher_is_better else -1) <= 0


def test_a_region_joins_values_that_lie_side_by_side():
    truth = box() + box(left=8, value=2)
    whole = (MaskClass("organ", (1, 2)),)
    for metric, perfect in {"dice": 1, "iou": 1, "hd95": 0}.items():
        assert scored(metric, [truth], [np.minimum(truth, 1)], classes=whole).value == perfect


def test_white_is_the_one_class_of_a_binary_benchmark_only():
    assert scored("dice", [box(value=255), box()], [box(), box(value=255)]).value == 1
    assert scored("dice", [box() + box(10, value=2)], [box(value=255)]).value == 0


def test_a_mask_that_does_not_fit_is_missing_and_is_not_turned():
    label = encode(box(), "RA")
    greys = np.arange(1200).reshape(30, 40) % 256
    answers = (encode(box().T), encode(box(), "LA"), encode(greys), "a.png", encode(box()))
    run = score(Rule("dice"), (label,) * 5, Predictions(answers))
    assert (run.item_scores.tolist(), run.missing) == ([0, 0, 0, 0, 1], 4)


@pytest.mark.parametrize("shape", [(50, 50), (20, 20, 12)])
def test_turned_masks_are_told_from_poor_ones(shape):
    truths, answers = zip(*(blobs(shape, seed) for seed in range(8)), strict=True)
    data = Split("test", None, tuple("abcdefgh"), tuple(map(encode, truths)), None, ())

    def seen(masks):
        note_turned(data, [Predictions(tuple(map(encode, masks)))], notes := Notes())
        return notes.findings and notes.findings[0].seen

    assert not seen(answers) and not seen(answers[::-1])
    assert "8 of 8" in seen(np.rot90(mask) for mask in answers)
    assert "1 of 8" in seen([truths[0][::-1], *answers[1:]])


def test_chance_is_an_empty_mask_and_text_is_no_label():
    labels = tuple(map(encode, (NOTHING, box(), box(), box())))
    assert math.isclose(constant_score(Rule("dice"), labels).value, 0.25)
    with pytest.raises(LabelError, match="label_files"):
        score(Rule("dice"), ("cat",), Predictions(("cat",)))
