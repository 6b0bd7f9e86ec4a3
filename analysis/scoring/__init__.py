"""Maps scored against gaze: the analyses of Carmi & Itti (2006)."""
