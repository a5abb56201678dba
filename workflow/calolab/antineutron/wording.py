"""What the report must say in more than one place."""

NOT_INDEPENDENT = (
    "The simulation was shaped on 100 real events that ViC's authors published, so on those a "
    "result is a check of sense, not an independent test."
)
