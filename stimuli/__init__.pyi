from .pictures import fixation_picture as fixation_picture
from .pictures import read_picture as read_picture
from .rsvp_sets import RsvpSequence as RsvpSequence
from .rsvp_sets import RsvpSet as RsvpSet
from .rsvp_sets import read_set as read_set
