"""How recognisable a photo's animal is, from a pretrained network."""
