"""The numbers that stand for a date."""

import numpy as np

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_DAY = 86_400

DATE_PARTS = (
    "",
    " (time of day, sine)",
    " (time of day, cosine)",
    *(f"={name}" for name in _WEEKDAYS + _MONTHS),
)


def date_parts(seconds: np.ndarray) -> np.ndarray:
    """From dates (columns by rows) to `DATE_PARTS` for each column in turn. A missing date is NaN in all."""
    missing = ~np.isfinite(seconds)
    days, clock = np.divmod(np.where(missing, 0, seconds).astype(np.int64), _DAY)
    angle = clock * (2 * np.pi / _DAY)
    weekday = (days + _WEEKDAYS.index("Thursday")) % 7
    month = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12
    indicators = [weekday == day for day in range(7)] + [month == number for number in range(12)]
    # Rounded, or the scaler would blow the 1e-16 that stands for cos(6 o'clock) up into a feature.
    sine, cosine = np.round([np.sin(angle), np.cos(angle)], 12)
    parts = np.stack([days + clock / _DAY, sine, cosine, *indicators], axis=1)
    np.copyto(parts, np.nan, where=missing[:, None])
    return parts.reshape(-1, seconds.shape[1])
