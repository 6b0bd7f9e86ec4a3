from .demo import run_demo as run_demo
from .rsvp_make import make_rsvp_set as make_rsvp_set
from .rsvp_reorder import reorder_rsvp_set as reorder_rsvp_set
from .rsvp_score import score_rsvp_set as score_rsvp_set
from .rsvp_show import show_rsvp_sets as show_rsvp_sets
