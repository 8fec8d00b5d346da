"""What the sampling models share."""

from functools import partial
from typing import Annotated

from pydantic import Field

import avr_bench as ab

classic = partial(ab.distribution, form="batch", groups=["classic"])
Proportion = Annotated[float, Field(ge=0, le=1)]
