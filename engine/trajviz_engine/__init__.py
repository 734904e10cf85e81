"""The trajviz engine: every number that the app shows, with no Qt. Use it as `import trajviz_engine as tv`.

The public names are listed in `__init__.pyi`, and load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
