from .reading import read_picture as read_picture
