"""The folder of an exported Builder experiment, as far as the export and the analysis must agree on it."""

EXPORT_KIND = "Builder experiment"
RECORD_FILE = "export.json"  # its `sets` lists the sets' files, by their paths within the folder
DATA_FOLDER = "data"
