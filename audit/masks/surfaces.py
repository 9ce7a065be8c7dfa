"""How far apart the surfaces of two masks lie. Neither may be empty."""

import numpy as np

from audit.arrays import Floats, Mask
from audit.masks.rule import Surface

PERCENTILE = 95
# A voxel at exactly the tolerance is within it, however its spacing was rounded.
_SLACK = 1 + 1e-5


def compare_surfaces(
    truth: Mask, given: Mask, spacing: tuple[float, ...], surface: Surface, tolerance: float
) -> tuple[float, float]:
    """The 95th percentile Hausdorff distance, and the share of surface within the tolerance."""
    if surface == "area":
        import surface_distance as library

        found = library.compute_surface_distances(truth, given, spacing)
        return (
            float(library.compute_robust_hausdorff(found, PERCENTILE)),
            float(library.compute_surface_dice_at_tolerance(found, tolerance * _SLACK)),
        )
    from scipy.spatial import KDTree

    ours, theirs = (_border(mask) * np.array(spacing) for mask in (truth, given))
    each_way = [KDTree(to).query(points)[0] for points, to in ((ours, theirs), (theirs, ours))]
    both = np.concatenate(each_way)
    sides = [both] if surface == "pooled" else each_way
    distance = max(float(np.percentile(side, PERCENTILE)) for side in sides)
    return distance, float(np.mean(both <= tolerance * _SLACK))


def _border(mask: Mask) -> Floats:
    """The indices of the voxels that have a face on the outside."""
    from scipy.ndimage import binary_erosion

    corner = []
    for axis in range(mask.ndim):
        used = np.flatnonzero(mask.any(axis=tuple(set(range(mask.ndim)) - {axis})))
        mask = mask[(slice(None),) * axis + (slice(used[0], used[-1] + 1),)]
        corner.append(used[0])
    return np.add(np.argwhere(mask & ~binary_erosion(mask)), corner, dtype=float)
