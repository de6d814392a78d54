"""The README's first picture: the demo in Solid shading and in Cycles."""

import demo
import scratch_profile
from support import pictures

demo.build()
both = demo.side_by_side((900, 600), samples=40)
pictures.save(both, scratch_profile.REPOSITORY / "docs/images/landing.jpg")
