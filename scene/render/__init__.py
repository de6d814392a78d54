"""Native data that carries mirrors and craters into EEVEE and Cycles."""
