from .analysis.maps import solution_map as solution_map
from .learning.scores import auccess as auccess
from .specs import load_task as load_task
from .tasks.archive import task_ids as task_ids
from .tasks.folds import get_fold as get_fold
from .tasks.puzzle_file import save_puzzle as save_puzzle
from .world.actions import Ball as Ball, default_actions as default_actions, place as place, to_action as to_action
from .world.bodies import ball as ball, bar as bar, jar as jar, polygon as polygon, standing_sticks as standing_sticks
from .world.features import object_features as object_features
from .world.raster import frames as frames, observe as observe
from .world.simulation import simulate as simulate
from .world.sweep import verdicts as verdicts
from .world.task import Task as Task
