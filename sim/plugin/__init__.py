"""What a simulator from another package builds on; see docs/architecture.md."""

from ..core.abilities import Finding, ObjectHistory
from ..core.address import SceneSpec
from ..core.drawing import Camera, Discs, Drawing2D, Drawing3D, Floor, Label, Lines, Picture, Polygons, Solids
from ..core.drawing.shapes import split_frame
from ..core.drawing.surfaces import Material, Mesh, Texture
from ..core.run import Edit, Marker, Transition
from ..core.scene import Field, Scene, SceneInfo
from ..core.simulator import AgentEntry, SceneEntry, Simulator
from ..core.view import Overlay, View
from ..debug.incidents.scenes import DebuggableScene
from .contract import ContractError, check_contract

__all__ = [
    "AgentEntry",
    "Camera",
    "ContractError",
    "DebuggableScene",
    "Discs",
    "Drawing2D",
    "Drawing3D",
    "Edit",
    "Field",
    "Finding",
    "Floor",
    "Label",
    "Lines",
    "Marker",
    "Material",
    "Mesh",
    "ObjectHistory",
    "Overlay",
    "Picture",
    "Polygons",
    "Scene",
    "SceneEntry",
    "SceneInfo",
    "SceneSpec",
    "Simulator",
    "Solids",
    "Texture",
    "Transition",
    "View",
    "check_contract",
    "split_frame",
]
