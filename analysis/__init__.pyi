from .gaze.detection import detect_saccades as detect_saccades
from .readers.formats import read_gaze as read_gaze
from .scoring.metrics import SaccadeScores as SaccadeScores
from .scoring.metrics import ideal_doh as ideal_doh
from .scoring.metrics import score_maps as score_maps
