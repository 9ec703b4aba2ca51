"""Names for content, from which batch keys and seeds are made."""

import hashlib
import json
from typing import Any


def digest(*parts: Any) -> str:
    """A short, stable name for JSON-like content."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()[:20]
