"""Shapes that are fixed to bodies, and the solids that they make once the bodies are posed."""

import enum
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.columns import Array
from ..core.drawing import Role, Solids, SolidShape
from ..core.drawing.compose import changed
from ..core.drawing.framing import corners_of
from ..core.drawing.surfaces import Material, Mesh
from ..core.drawing.tracks import Track
from .poses import BodyPoses, rotations


class GeomType(enum.IntEnum):
    """MuJoCo's numbers for the types of geoms and sites, which recordings store."""

    PLANE = 0
    HEIGHT_FIELD = 1
    SPHERE = 2
    CAPSULE = 3
    ELLIPSOID = 4
    CYLINDER = 5
    BOX = 6
    MESH = 7
    DISTANCE_FIELD = 8  # MuJoCo makes a mesh of it.


# For each type that has no mesh: its solid, and which of MuJoCo's sizes gives the half size along x, y and z.
_PRIMITIVES: dict[int, tuple[SolidShape, list[int]]] = {
    GeomType.PLANE: ("plane", [0, 1, 2]),
    GeomType.SPHERE: ("sphere", [0, 0, 0]),
    GeomType.CAPSULE: ("capsule", [0, 0, 1]),
    GeomType.ELLIPSOID: ("sphere", [0, 1, 2]),
    GeomType.CYLINDER: ("cylinder", [0, 0, 1]),
    GeomType.BOX: ("box", [0, 1, 2]),
}


def primitive_of(geom_type: int, size: Array) -> tuple[SolidShape, Array]:
    """The kind of solid and the half sizes for MuJoCo's type and size of a geom. A type with a mesh is a KeyError."""
    solid, order = _PRIMITIVES[geom_type]
    return solid, size[order]


class BodyShape(NamedTuple):
    """One solid in the frame of the body that carries it. Its fields mean what they do in `Solids`."""

    solid: SolidShape
    body: int
    half_sizes_m: ArrayLike
    position_body: ArrayLike
    quaternion_body: ArrayLike
    color: ArrayLike
    pick_id: int
    role: Role = "body"
    mesh: Mesh | None = None
    material: Material | None = None


class Outfit:
    """Shapes, sorted once into the batches in which they are drawn."""

    def __init__(self, shapes: Sequence[BodyShape], *, casts_shadow: bool = True) -> None:
        by_batch: dict[tuple[SolidShape, Role, Mesh | None, Material | None], list[BodyShape]] = {}
        for shape in sorted(shapes, key=lambda shape: shape.solid):
            by_batch.setdefault((shape.solid, shape.role, shape.mesh, shape.material), []).append(shape)
        ordered = list(itertools.chain.from_iterable(by_batch.values()))
        self._bodies = np.array([shape.body for shape in ordered], int)
        self._positions_body = np.array([shape.position_body for shape in ordered], float).reshape(-1, 3)
        self._body_from_local = rotations(np.array([shape.quaternion_body for shape in ordered], float).reshape(-1, 4))
        self._batches: list[tuple[slice, Solids]] = []
        start = 0
        for (solid, role, mesh, material), members in by_batch.items():
            span = slice(start, start + len(members))
            start = span.stop
            batch = Solids(
                solid,
                positions_world=self._positions_body[span],
                half_sizes_m=np.array([shape.half_sizes_m for shape in members], float),
                colors=np.array([shape.color for shape in members], float),
                pick_ids=np.array([shape.pick_id for shape in members]),
                casts_shadow=casts_shadow,
                role=role,
                mesh=mesh,
                material=material,
            )
            self._batches.append((span, batch))

    def solids(self, poses: BodyPoses) -> list[Solids]:
        """The shapes where these poses of their bodies put them."""
        positions_world, world_from_local = self._posed(poses)
        return [
            changed(batch, positions_world=positions_world[span], world_from_local=world_from_local[span])
            for span, batch in self._batches
        ]

    def tracks(self, poses: BodyPoses) -> list[Track]:
        """The same for the poses of several moments."""
        positions_world, world_from_local = self._posed(poses)
        tracks = []
        for span, batch in self._batches:
            if len(positions_world) == 1:  # A crowd asks for one moment of each of its runs, in every picture.
                posed = {"positions_world": positions_world[0, span], "world_from_local": world_from_local[0, span]}
                tracks.append(Track(changed(batch, **posed), np.zeros(len(batch.colors), int)))
                continue
            moments, rows = np.divmod(np.arange(len(positions_world) * len(batch.colors)), len(batch.colors))
            solids = changed(
                batch,
                positions_world=positions_world[:, span].reshape(-1, 3),
                world_from_local=world_from_local[:, span].reshape(-1, 3, 3),
                **{name: getattr(batch, name)[rows] for name in ("half_sizes_m", "colors", "pick_ids")},
            )
            tracks.append(Track(solids, moments))
        return tracks

    def _posed(self, poses: BodyPoses) -> tuple[Array, Array]:
        """The positions and the rotations of all the shapes."""
        world_from_local = poses.world_from_body[..., self._bodies, :, :] @ self._body_from_local
        return poses.to_world(self._bodies, self._positions_body), world_from_local

    def boxes_body(self) -> tuple[Array, Array]:
        """The body of each shape, and the (shapes, 8, 3) corners of a box around it, in that body's frame."""
        local = (changed(batch, world_from_local=self._body_from_local[span]) for span, batch in self._batches)
        return self._bodies, np.concatenate([np.empty((0, 8, 3)), *map(corners_of, local)])
