"""What carries craters into EEVEE and Cycles."""
