"""The public names of every package."""

import importlib
import inspect

PACKAGES = ("core", "study", "stimuli", "modeling", "analysis", "experiments", "workflows")
MODULES = {name: importlib.import_module(f"surpriselab.{name}") for name in PACKAGES}
PUBLIC = {
    f"{package}.{name}": getattr(module, name)
    for package, module in MODULES.items()
    for name in module.__all__
}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
CLASSES = {name: value for name, value in PUBLIC.items() if inspect.isclass(value)}
