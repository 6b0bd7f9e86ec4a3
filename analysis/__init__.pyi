from .gaze.detection import SaccadeSettings as SaccadeSettings
from .gaze.detection import detect_saccades as detect_saccades
from .gaze.saccades import find_saccades as find_saccades
from .readers.formats import read_gaze as read_gaze
from .readers.recording import Recording as Recording
from .scoring.metrics import SaccadeScores as SaccadeScores
from .scoring.metrics import ideal_doh as ideal_doh
from .scoring.metrics import score_maps as score_maps
