"""The records of RSVP sessions, and the model of simulated observers."""
