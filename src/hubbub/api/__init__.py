"""The JSON API. Handlers parse, call a feature and render; they hold no rules and no SQL."""
