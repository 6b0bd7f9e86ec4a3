"""The RSVP task as a PsychoPy Builder experiment, for labs whose PsychoPy cannot install surpriselab."""
