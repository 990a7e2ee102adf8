"""What `import nle` finds under `nlewrap run` and after `nlewrap.compat.install()`."""

from nlewrap.compat import _packages

_packages.fill_nle()
