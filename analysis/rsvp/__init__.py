"""The analyses of Mundhenk, Einhäuser & Itti (2009)."""
