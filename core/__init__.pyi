from .errors import InputError as InputError
from .errors import MissingExtraError as MissingExtraError
from .errors import SurpriselabError as SurpriselabError
from .labelled import LabelledArray as LabelledArray
from .progress import showing_progress as showing_progress
from .tables import Table as Table
from .tables import read_table as read_table
from .workers import using_workers as using_workers
