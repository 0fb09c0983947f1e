"""Pictures of a clustering. Each function draws on the Matplotlib Axes that it is given, or on new
ones, and returns them."""

from keenmeans.plot.curves import scores, seeding, silhouettes
from keenmeans.plot.maps import clusters, comparison, iterations

__all__ = ["clusters", "comparison", "iterations", "scores", "seeding", "silhouettes"]
