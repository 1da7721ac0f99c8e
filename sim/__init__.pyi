from .core.errors import InputError as InputError, PlayheadError as PlayheadError
from .core.notebook import render as render
from .core.run import Run as Run
from .debug import branch as branch, explain as explain, first_difference as first_difference, verify as verify
from .debug.cases import check as check, keep as keep
from .debug.hunting import hunt as hunt
from .debug.moments.reading import inspect as inspect
from .debug.retraining.wrapper import FromCases as FromCases
from .debug.whatif import whatif as whatif
from .diagnosis.engine import diagnose as diagnose
from .exchange.opening import open_file as open_file
from .policies.contract import AgentError as AgentError
from .policies.playing import play as play
from .recordings.record import Record as Record
from .recordings.writer import write_recording as write_recording
