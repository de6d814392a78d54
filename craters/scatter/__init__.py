"""Where craters come to lie: scattered, placed, or from impacts."""
