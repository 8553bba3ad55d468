import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from tests.drawn_shapes import discs_and_rings, require_images_extra

IMAGES, IS_RING = discs_and_rings(400, side=40)
TRAIN, TEST = slice(100), slice(100, None)


@pytest.fixture(scope="module")
def network():
    require_images_extra()
    from p2app_orchestration.stats.images.network import ImageNetwork

    return ImageNetwork(steps=80, network_count=1).fit(IMAGES[TRAIN], np.where(IS_RING[TRAIN], "ring", "disc"))


def test_it_tells_rings_from_discs_of_the_same_area(network):
    assert (network.predict(IMAGES[TEST]) == np.where(IS_RING[TEST], "ring", "disc")).mean() > 0.95


def test_a_seed_repeats_the_fit_on_any_scale_of_brightness(network):
    expected = network.predict_proba(IMAGES[:40])
    hounsfield = 4.0 * IMAGES - 1000
    again = clone(network).fit(hounsfield[TRAIN], IS_RING[TRAIN])
    assert again.predict_proba(hounsfield[:40]) == pytest.approx(expected, abs=1e-6)
    other = clone(network).set_params(random_state=1).fit(IMAGES[TRAIN], IS_RING[TRAIN])
    assert other.predict_proba(IMAGES[:40]) != pytest.approx(expected, abs=1e-6)


def test_shuffled_labels_score_near_one_half(network):
    shuffled = np.random.default_rng(0).permutation(IS_RING)
    probabilities = clone(network).fit(IMAGES[TRAIN], shuffled[TRAIN]).predict_proba(IMAGES[TEST])[:, 1]
    assert roc_auc_score(shuffled[TEST], probabilities) == pytest.approx(0.5, abs=0.1)


def test_which_way_is_up_plays_no_part(network):
    turned = np.rot90(IMAGES[:5, ::-1], axes=(1, 2))
    assert np.log(network.predict_proba(turned)) == pytest.approx(np.log(network.predict_proba(IMAGES[:5])), abs=1e-4)


def test_the_last_two_layers_learn_other_kernels_at_each_place(network):
    (weights,) = network.networks_
    assert [kernels.shape[-1] for kernels in weights.kernels] == [16] * 4
    assert len(weights.local_kernels) == 2 and weights.local_kernels[0].std(axis=(0, 1)).max() > 0


@pytest.mark.parametrize(
    ("images", "cause"), [(np.ones((4, 40, 40)), "one brightness"), (np.ones((4, 1600)), "side, side")]
)
def test_blank_or_flattened_images_are_refused(network, images, cause):
    with pytest.raises(ValueError, match=cause):
        clone(network).fit(images, [0, 1, 0, 1])
