from .errors import InputError as InputError
from .errors import MissingExtraError as MissingExtraError
from .errors import SurpriselabError as SurpriselabError
from .tables import read_table as read_table
