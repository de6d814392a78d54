"""How a crater set looks: its maps and its light."""
