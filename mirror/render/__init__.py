"""What carries a mirror into EEVEE and Cycles."""
