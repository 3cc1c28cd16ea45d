"""Reddit's API, for bots and scripts. It only translates: rules and SQL belong to the features."""
